// Decides whether each of the client's messages is sent, held or failed.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// For a call or notification that has just arrived.
void Submit(StepContext& step, Call&& call);

// Sends what waits in the queue, in order, as far as it can go.
void PumpQueue(StepContext& step);

// Fails the calls that have waited too long for a worker.
void ExpireQueue(StepContext& step);

Deadline QueueDeadline(const Engine& engine);

}  // namespace understudy
