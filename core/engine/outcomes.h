// How a rollover ends or is put off, and what follows when a worker has failed.
#pragma once

#include <string>

#include "core/engine/step_context.h"

namespace understudy {

// Ends the rollover, its generation being active.
void CompleteRollover(StepContext& step);

// Ends a rollover that has nothing to do, because the generation it wants is already running.
void EndUnchanged(StepContext& step);

// Ends the rollover, the active worker going on untouched. A release is not tried again.
void RejectRollover(StepContext& step, std::string reason, std::string output = {});

// Ends the rollover with no blame on its generation.
void DropRollover(StepContext& step, const std::string& reason);

// The rollover stays wanted, but nobody waits for it any longer.
void DeferRollover(StepContext& step, const std::string& blocker);

// There is no active worker, and the last one or a candidate has failed: decides when the next
// starts, if at all.
void ScheduleRestart(StepContext& step, bool was_healthy);

// The session cannot begin. It ends, with this exit status.
void Abort(StepContext& step, int exit_status, const std::string& reason);

// Says, once in a session, that new code replaces the old without proof that it starts.
void WarnOfNoTrial(StepContext& step, std::string_view why);

}  // namespace understudy
