// Learns what a worker offers, by private requests.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Sends whichever requests are due. Nothing is, before the session is open.
void RefreshCatalogs(StepContext& step, Worker& worker);

// Whether `worker` has answered all that we mean to ask it.
bool HasFreshCatalogs(const Engine& engine, const Worker& worker);

// `listing`, which is one of `worker`'s, has come to its end, by our request or the client's.
void OnListed(StepContext& step, Worker& worker, const Listing& listing);

// `worker` has answered server/discover, ours or the client's.
void OnDiscovered(StepContext& step, Worker& worker, const Frame& response);

// Before a call that may be replayed. In revision 2026-07-28 a worker announces changes only to a
// listen, so with none open its list holds only for its ttlMs. If that is over, this lists again,
// and returns the time at which the list must turn out to have been fresh.
std::optional<Instant> RefreshIfExpired(StepContext& step, Worker& worker, const Safety& safety);

}  // namespace understudy
