// Cancelled calls, silent calls, and workers that take no input.
#pragma once

#include "core/flow/turn.h"

namespace understudy {

// Stops waiting for a call in flight, and watches for the worker to show that it is not hung.
// Returns the call, which the caller ends.
Call Abandon(Turn& turn, Worker& worker, const RequestId& id, bool timed_out);

void OnBacklog(Turn& turn, Worker& worker, ByteCount unwritten);

// Stops reading the workers whose output is for the client while the client takes none.
void ApplyBackpressure(Turn& turn);

void ExpireTimeouts(Turn& turn);
Deadline TimeoutDeadline(const Books& books);

}  // namespace understudy
