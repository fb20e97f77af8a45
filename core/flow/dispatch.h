// Decides whether each of the client's messages is sent, held or failed.
#pragma once

#include "core/flow/turn.h"

namespace understudy {

// For a call or notification that has just arrived.
void Submit(Turn& turn, Call&& call);

// Sends what waits in the queue, in order, as far as it can go.
void PumpQueue(Turn& turn);

// Fails the calls that have waited too long for a worker.
void ExpireQueue(Turn& turn);

Deadline QueueDeadline(const Books& books);

}  // namespace understudy
