// Opens the session in the server's place, since a client that fails to open it never tries again.
//
// We answer from a snapshot if the first worker is slow, or under --lazy; and, for a developer,
// from nothing if it is broken. The worker then comes in as a candidate, like any successor.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// Begins to stand in if that is due, and answers the waiting calls that need no worker.
void AdvanceStandIn(StepContext& step);
Deadline StandInDeadline(const Engine& engine);

// Whether --lazy must wait a moment longer to learn if it can do without a worker.
bool AwaitsSnapshot(const Engine& engine);

// Answers a ping while the service is stopped; a discovery or a listing of tools while it is
// stopped for idleness; and a question about a task whose outcome we keep. Returns false for any
// other call. These wake no worker.
bool AnswerWithoutWorker(StepContext& step, const Call& call);

// The active worker has answered the client's `request`.
void NoteServerAnswered(StepContext& step, const Frame& request, const Frame& response);

// `call` cannot be answered, because of `failure`. If it is a developer's listing of tools, and no
// worker has given one, answers it with the agent tools and returns true.
bool ListInPlace(StepContext& step, const Call& call, const FailureReport& failure);

// `worker` takes over from us: tells the client of the lists that we gave wrongly.
void HandOver(StepContext& step, const Worker& worker);

// The tools that the client is shown, but for ours. Null if none are known.
SharedCatalog OfferedTools(const Engine& engine);

}  // namespace understudy
