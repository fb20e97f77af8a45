// Tells the messages of tasks and multi-round calls from those of whole calls.
#pragma once

#include "core/wire/frame.h"

namespace understudy {

// Whether `request` carries the input that an earlier round asked for.
bool IsContinuation(const Frame& request);

// Whether `request` is a continuation or one of tasks/*.
bool FollowsUp(const Frame& request);

// Whether `result` is not the end of the work that its request began.
bool LeavesWorkOpen(const Frame& result);

// The task that `result` begins, if any.
JsonView TaskIn(const Frame& result);

}  // namespace understudy
