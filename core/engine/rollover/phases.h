// Takes a rollover whose code is prepared through its phases, to the switch.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Moves on by one phase, if it can. With no active worker there is nothing to drain, and the
// candidate comes in as the successor.
void AdvanceRollover(StepContext& step);

}  // namespace understudy
