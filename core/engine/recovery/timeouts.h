// Cancelled calls, silent calls, and workers that take no input.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Stops waiting for a call in flight, and watches for the worker to show that it is not hung.
// Returns the call, which the caller ends. If it is answered after all before its slot is freed,
// the state that it left counts. A later answer is only dropped: the client cannot rely on that
// state.
Call Abandon(StepContext& step, Worker& worker, const RequestId& id, bool timed_out);

void OnBacklog(StepContext& step, Worker& worker, ByteCount unwritten);

// Stops reading the workers whose output is for the client while the client takes none.
void ApplyBackpressure(StepContext& step);

void ExpireTimeouts(StepContext& step);
Deadline TimeoutDeadline(const Engine& engine);

}  // namespace understudy
