// What the client is answered.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/calls/failure.h"
#include "core/engine/engine.h"

namespace understudy {

// The ways in which a call ends. Each call that has left the queue and the calls in flight goes
// through exactly one of them.

// Sends `response`, alone or with the rest of its batch. An empty one completes a member of a batch
// that gets no answer.
void Respond(StepContext& step, std::optional<BatchId> batch, SharedText response);

void Answer(StepContext& step, const Call& call, SharedText response, bool is_error = false);

// The outcome becomes "unknown" if an earlier worker read the call.
void Fail(StepContext& step, const Call& call, const Failure& failure);

// For a call that gets no answer.
void Forget(StepContext& step, const Call& call);

// Fails every call in the queue, and drops the notifications among them.
void FailQueue(StepContext& step, const Failure& failure);

// The failure of a call for which there is no worker, with the last thing that went wrong.
Failure Unavailable(const StepContext& step, std::string_view what);

// What a failed call says of the server's `output`. It may be empty.
std::string QuoteOutput(const Settings& settings, const std::string& output);

// `worker` has failed, as `what` says. If it did not even load, a failed build is the better news.
FailureReport ReportOn(const Engine& engine, const Worker& worker, std::string what);

// The call waits, and if it asked for progress, is shown meanwhile to be alive.
void Enqueue(StepContext& step, Call call);

// What is wrong with an oversize line, in words that follow "is".
std::string OverTheLimits(const Settings& settings);

// Takes a call out of those in flight.
RunningCall TakeInFlight(StepContext& step, const RequestId& id);

// Tells the client, if it can be told, that a list has changed. Returns whether it was.
bool Announce(StepContext& step, const ListKind& list);

// What we change in a server's openings, lists and resources on their way to the client.

// `response` answers a request of that `method`, which is no tool's call.
SharedText AsClientSees(const Engine& engine, Method method, const Frame& response);

// Our own answer to a listing. `entries` is a JSON array.
SharedText ComposeList(const Engine& engine, const Frame& request, std::string_view entries);

}  // namespace understudy
