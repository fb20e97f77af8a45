// Finds who waits for a worker's response, if anyone, and delivers it.
#pragma once

#include "core/flow/turn.h"

namespace understudy {

void OnWorkerResponse(Turn& turn, Worker& worker, const Frame& response);

// For a response that was too large or too deep to read; `outline` has its id and outcome.
void OnOversizeResponse(Turn& turn, Worker& worker, const Frame& outline);

// Whether anyone waits for `worker` to answer `id`.
bool IsAwaited(Books& books, const Worker& worker, const RequestId& id);

// The client's call that `worker` is running under `id`, if any.
RunningCall* FindRunning(Books& books, const Worker& worker, const RequestId& id);

}  // namespace understudy
