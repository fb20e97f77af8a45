// Sorts what a worker prints: responses, requests, notifications and noise.
#pragma once

#include "core/engine/step_context.h"
#include "core/wire/line.h"

namespace understudy {

void OnWorkerLine(StepContext& step, Worker& worker, const event::WorkerLine& output);
void OnWorkerStderr(StepContext& step, Worker& worker, const SharedText& lines,
                    const std::optional<SharedText>& unmasked);

// The last list_changed of each kind that a burst has held back.
void PassOnAnnouncements(StepContext& step);

}  // namespace understudy
