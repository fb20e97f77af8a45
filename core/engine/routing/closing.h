// Ends the session: passes on the calls that wait, stops every worker in order, and exits.
#pragma once

#include <string>

#include "core/engine/step_context.h"

namespace understudy {

void OnClientInputEnded(StepContext& step);
void OnShutdownRequested(StepContext& step, const event::ShutdownRequested& request);

void AdvanceClosing(StepContext& step);

// Whether the session is past starting workers or sending them calls.
bool IsStopping(const Engine& engine);

Deadline ClosingDeadline(const Engine& engine);

}  // namespace understudy
