// Finds who waits for a worker's response, if anyone, and delivers it.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

void OnWorkerResponse(StepContext& step, Worker& worker, const Frame& response);

// For a response that was too large or too deep to read; `outline` has its id and outcome.
void OnOversizeResponse(StepContext& step, Worker& worker, const Frame& outline);

// For a response behind other text, which may only be a log's quotation. It is never delivered, but
// the proper answer is no longer awaited for ever.
void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response);
void ExpireGarbled(StepContext& step);

// The client's call that `worker` is running under `id`, if any.
RunningCall* FindRunning(Engine& engine, const Worker& worker, const RequestId& id);

}  // namespace understudy
