// Runs --on-stop for each worker that has gone. No worker starts meanwhile.
#pragma once

#include "core/engine/step_context.h"
#include "core/event.h"

namespace understudy {

void BeginOnStop(StepContext& step, WorkerId worker);
void FinishOnStop(StepContext& step, const event::OnStopFinished& finished);
void ExpireOnStop(StepContext& step);

}  // namespace understudy
