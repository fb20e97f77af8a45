// Takes a session back from a new release that keeps being lost, unless the old release might
// misread what the new one has stored.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// `lost` was the active worker, or was to succeed it. Returns true if the next worker will run
// another release.
bool JudgeRelease(StepContext& step, const Worker& lost, const FailureReport& report);

// `candidate` runs, and may migrate the server's data at any moment. If nothing vouches for the way
// back, its release is from now on the one to start after a failure.
void CommitToRelease(StepContext& step, const Worker& candidate);
// Tells the operator that the session keeps a failing release. `record` is as "failed to start".
void StayWith(StepContext& step, const Generation& generation, std::string_view record);

}  // namespace understudy
