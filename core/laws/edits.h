// The only differences allowed between a frame as it came and as it was passed on.
#pragma once

#include "core/laws/ledger.h"
#include "core/wire/frame.h"

namespace understudy::laws {

// `method` is that of the request which the frame answers, or else its own.
bool IsFaithful(const Frame& original, const Frame& passed, Method method, const Ledger& ledger);

// Whether the bytes are the same on both sides of the two values, which lie in the two frames.
bool SameAround(const Frame& original, JsonView original_value, const Frame& passed,
                JsonView passed_value);

}  // namespace understudy::laws
