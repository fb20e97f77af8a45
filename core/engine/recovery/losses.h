// What follows the end of a worker.
#pragma once

#include "core/engine/engine.h"
#include "core/event.h"

namespace understudy {

// Follows a worker's process from its start to its end, and resolves what it leaves behind.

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

// Asks a successor what became of a call that is in doubt. The call keeps its place in the queue
// meanwhile, so that later ones wait behind it.

// The call at the front of the queue is in doubt, and would go to `worker`. Returns false if it
// has failed instead, since that worker cannot know.
bool Inquire(StepContext& step, Worker& worker);

struct CompletedCall {
  Call call;
  Frame response;
};
// Settles the call that was asked about. One that has completed is the caller's to answer.
std::optional<CompletedCall> OnVerdict(StepContext& step, const Worker& worker,
                                       const Frame& response);

// `read` is how much of its input it took.
void OnAskedWorkerGone(StepContext& step, const Worker& worker, ByteCount read);
// Gives up a question whose call has ended, or whose time is over.
void AdvanceInquiry(StepContext& step);

// Runs --on-stop for each worker that has gone. No worker starts meanwhile.

void BeginOnStop(StepContext& step, WorkerId worker);
void FinishOnStop(StepContext& step, const event::OnStopFinished& finished);
void ExpireOnStop(StepContext& step);

}  // namespace understudy
