// Finds who waits for a worker's response, if anyone, and delivers it.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

void OnWorkerResponse(StepContext& step, Worker& worker, const Frame& response);

// For a response that was too large or too deep to read; its outline has its id and outcome.
void OnOversizeResponse(StepContext& step, Worker& worker, const Frame& as_it_came);

// Whether we await an answer under this id, for a request of our own or a listen that we reopen.
bool IsOurs(const Worker& worker, const RequestId& id);

// The id of the request that `worker` means by `id`.
RequestId MeantBy(const Worker& worker, const RequestId& id);

// An error of ours, to stand for the answer to `id`. `why` continues "The server".
Frame ErrorInPlaceOf(const RequestId& id, std::string_view why);

// The client's call that `worker` is running under `id`, if any.
RunningCall* FindRunning(Engine& engine, const Worker& worker, const RequestId& id);

}  // namespace understudy
