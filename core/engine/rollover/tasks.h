// Follows a worker's tasks to their ends while a rollover waits for them, and keeps their outcomes.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

void FollowTasks(StepContext& step);
void OnTaskQuestionAnswered(StepContext& step, const Frame& response);
Deadline TaskDeadline(const Engine& engine);

}  // namespace understudy
