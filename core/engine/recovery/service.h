// Keeps a worker in service: starts successors, keeps a spare, and stops a worker that is idle.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

void AdvanceService(StepContext& step);
Deadline ServiceDeadline(const Engine& engine);

}  // namespace understudy
