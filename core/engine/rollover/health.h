// Finds a worker that lives but is useless, and renews it: replaces it by a rollover to the same
// code, so that no running call fails.
#pragma once

#include <string_view>

#include "core/engine/step_context.h"

namespace understudy {

// `worker` has given `response` to the client's `request`.
void JudgeAnswer(StepContext& step, Worker& worker, const Frame& request, const Frame& response);
void JudgeOutput(StepContext& step, Worker& worker, std::string_view lines);
void OnHealthTested(StepContext& step, Worker& worker, const Frame& response);
void OnMeasured(StepContext& step, Worker& worker, ByteCount memory);

void AdvanceHealth(StepContext& step);
Deadline HealthDeadline(const Engine& engine);

}  // namespace understudy
