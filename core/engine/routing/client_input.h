// What comes from the client, up to its end.
#pragma once

#include <string>

#include "core/engine/engine.h"
#include "core/wire/line.h"

namespace understudy {

// Sorts what the client sends: calls, cancellations, other notifications, answers and mistakes.

void OnClientLine(StepContext& step, const Line& line);

void OnSessionResumed(StepContext& step);

// Ends the session: passes on the calls that wait, stops every worker in order, and exits.

void OnClientInputEnded(StepContext& step);
void OnParentEnded(StepContext& step);
void OnShutdownRequested(StepContext& step, const event::ShutdownRequested& request);

void AdvanceClosing(StepContext& step);

}  // namespace understudy
