// What goes on in a session by itself, whichever event has come: one table, from which the rounds
// of a step, its short cut, the tick and the deadline all follow.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// Lets each concern do what the state now allows, until none can. They look at how things stand,
// not at what just happened, so no crossing of events needs code of its own.
void RunToFixpoint(StepContext& step);

// Whether that would do nothing after a frame, which is how most frames find the session.
bool IsSteady(const Engine& engine);

// For a Tick.
void ExpireAll(StepContext& step);
Deadline EarliestDeadline(const Engine& engine);

}  // namespace understudy
