// A server's ending of a listen.
//
// A server that is told to terminate ends its listens first, and a client never reopens a listen
// that was ended. So the news waits a moment: if the worker goes meanwhile, the listen lives on in
// its successor.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// `frame` is a response or cancellation for `id`. Returns false if that is no listen that `worker`
// may end.
bool OnListenEnded(StepContext& step, Worker& worker, const RequestId& id, const Frame& frame);

void PassOnListenEnds(StepContext& step);
Deadline ListenDeadline(const WorkerPool& workers);

}  // namespace understudy
