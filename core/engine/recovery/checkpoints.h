// Takes checkpoints from the active worker, and pins the session while that fails.

#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Asks for one, if that is due.
void AdvanceCheckpoints(StepContext& step);
void OnCheckpointAnswered(StepContext& step, const Worker& worker, const Frame& response);
void ExpireCheckpoint(StepContext& step);
Deadline CheckpointDeadline(const Engine& engine);

// Whether the session has state that lives on only through a checkpoint.
bool HasCheckpointedState(const Engine& engine);

}  // namespace understudy
