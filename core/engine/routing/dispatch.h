// Where a call goes.
#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace understudy {

// Decides whether each of the client's messages is sent, held or failed.

// For a call or notification that has just arrived.
void Submit(StepContext& step, Call&& call);

// Sends what waits in the queue, in order, as far as it can go.
void PumpQueue(StepContext& step);

// Fails the calls that have waited too long for a worker.
void ExpireQueue(StepContext& step);

Deadline QueueDeadline(const Engine& engine);

// Told first: which calls the guard refuses after a loss, and in what words.

// If a lost setup that is being repeated fails, the calls behind it must not have run.
bool AwaitsRepeatedSetup(const Engine& engine, const Call& call, const Worker& active);

// The refusal, if `call` must not go to the active worker.
std::optional<Failure> ApplyGuard(StepContext& step, const Call& call, const Safety& safety);

// What the model is told of a restart, without a final full stop. `how` continues "The server".
std::string DescribeRestart(const Engine& engine, const std::string& how, bool with_loss);

// The requests that need no worker, and so wake none.

// Answers a ping while the service is stopped; a discovery or a listing of tools while it is
// stopped for idleness; and a question about a task whose outcome we keep. Returns false for any
// other call.
bool AnswerWithoutWorker(StepContext& step, const Call& call);

}  // namespace understudy
