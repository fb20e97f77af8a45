// Tests wait for conditions, never for time.
#pragma once

#include <functional>
#include <string>

namespace understudy::test {

// Returns once `condition` holds, calling `idle` between tries (by default, a short sleep). After
// 90 seconds, or $UNDERSTUDY_TEST_PATIENCE, it throws an error that says `what` never happened.
void WaitUntil(const std::string& what, const std::function<bool()>& condition,
               const std::function<void()>& idle = nullptr);

}  // namespace understudy::test
