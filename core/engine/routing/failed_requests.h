// What follows when a remote worker fails one request, or forgets its session.

#pragma once

#include "core/engine/engine.h"
#include "core/event.h"

namespace understudy {

void OnRequestFailed(StepContext& step, Worker& worker, const event::RequestFailed& failed);
// Tries again what the server refused, and has the client list again.
void OnSignedIn(StepContext& step);

// Ends the pause when that is due, and opens the listens again that were cut.
void AdvanceHoldoff(StepContext& step);

}  // namespace understudy
