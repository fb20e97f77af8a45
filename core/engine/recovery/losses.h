// Follows a worker's process from its start to its end, and resolves what it leaves behind.
#pragma once

#include "core/engine/step_context.h"
#include "core/event.h"

namespace understudy {

void OnSpawned(StepContext& step, Worker& worker, int pid);

// These two remove `worker` from the pool.
void OnSpawnFailed(StepContext& step, Worker& worker, const std::string& reason);
void OnGone(StepContext& step, Worker& worker, std::optional<ByteCount> unread);

// A remote worker may have run this call, which is no longer in flight. `why` continues "The
// server".
void ResolveCutCall(StepContext& step, const Worker& worker, RunningCall running,
                    const std::string& why, std::string output);
// A successor is wanted for a remote worker. It retires, so that each of its other requests meets
// its own fate.
void LoseSession(StepContext& step, Worker& active, const std::string& why);

}  // namespace understudy
