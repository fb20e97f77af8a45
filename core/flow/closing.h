// Ends the session: passes on the calls that wait, stops every worker in order, and exits.
#pragma once

#include <string>

#include "core/flow/turn.h"

namespace understudy {

void OnClientInputEnded(Turn& turn);
void OnShutdownRequested(Turn& turn, const event::ShutdownRequested& request);

void AdvanceClosing(Turn& turn);

// Whether the session is past starting workers or sending them calls.
bool IsStopping(const Books& books);

Deadline ClosingDeadline(const Books& books);

}  // namespace understudy
