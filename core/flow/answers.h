// The ways in which a call ends. Each call that has left the queue and the calls in flight goes
// through exactly one of them.
#pragma once

#include <optional>
#include <string>

#include "core/calls/failure.h"
#include "core/flow/turn.h"

namespace understudy {

// Sends `response`, alone or with the rest of its batch. An empty one settles a member of a batch
// that gets no answer.
void Respond(Turn& turn, std::optional<BatchId> batch, SharedText response);

void Answer(Turn& turn, const Call& call, SharedText response);

// The outcome becomes "unknown" if an earlier worker read the call.
void Fail(Turn& turn, const Call& call, const Failure& failure);

// For a call that gets no answer.
void Forget(Turn& turn, const Call& call);

// Fails every call in the queue, and drops the notifications among them.
void FailQueue(Turn& turn, const Failure& failure);

// The failure of a call for which there is no worker, with the last thing that went wrong.
Failure Unavailable(const Turn& turn, std::string_view what);

// What is wrong with an oversize line, in words that follow "is".
std::string OverTheLimits(const Settings& settings);

// Takes a call out of those in flight.
RunningCall Land(Turn& turn, Worker& worker, const RequestId& id);

// Tells the client, if it can be told, that a list has changed. Returns whether it was.
bool Announce(Turn& turn, const ListKind& list);

}  // namespace understudy
