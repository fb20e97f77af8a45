// Ends the session: passes on the calls that wait, stops every worker in order, and exits.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

void OnClientInputEnded(StepContext& step);
void OnParentEnded(StepContext& step);
void OnShutdownRequested(StepContext& step, const event::ShutdownRequested& request);

void AdvanceClosing(StepContext& step);

}  // namespace understudy
