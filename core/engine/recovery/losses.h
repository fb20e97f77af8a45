// Follows a worker's process from its start to its end, and resolves what it leaves behind.
#pragma once

#include "core/engine/step_context.h"
#include "core/event.h"

namespace understudy {

void OnSpawned(StepContext& step, Worker& worker, int pid);

// These two remove `worker` from the pool.
void OnSpawnFailed(StepContext& step, Worker& worker, const std::string& reason);
void OnGone(StepContext& step, Worker& worker, std::optional<ByteCount> unread);

}  // namespace understudy
