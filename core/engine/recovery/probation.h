// Takes a session back from a new release that keeps being lost.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// `lost` was the active worker, or was to succeed it. Returns true if the next worker will run
// another release.
bool JudgeRelease(StepContext& step, const Worker& lost, const FailureReport& report);

}  // namespace understudy
