// Sorts what a worker prints: responses, requests, notifications and noise.
#pragma once

#include "core/engine/step_context.h"
#include "core/wire/line.h"

namespace understudy {

void OnWorkerLine(StepContext& step, Worker& worker, const event::WorkerLine& output);
void OnWorkerStderr(StepContext& step, Worker& worker, const SharedText& lines,
                    const std::optional<SharedText>& unmasked);

}  // namespace understudy
