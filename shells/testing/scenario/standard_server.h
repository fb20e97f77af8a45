// What the server of the scenarios says, unless a scenario has it say something else.
#pragma once

#include <string>

#include "core/json/view.h"

namespace understudy::scenario {

// In shorthand, so that more members can follow. A listen is acknowledged rather than answered.
std::string StandardAnswer(JsonView request);

// Whether a request with this method brings a worker nearer to Ready.
bool IsOpeningMethod(JsonView method);

}  // namespace understudy::scenario
