// What a server offers: learned from its workers, and remembered for the next session.
#pragma once

#include "core/engine/engine.h"
#include "core/event.h"

namespace understudy {

// Learns what a worker offers, by private requests.

// Sends whichever requests are due. Nothing is, before the session is open.
void RefreshCatalogs(StepContext& step, Worker& worker);

// The same for the active worker, and the timing of its next listings.
void AdvanceCatalogs(StepContext& step);
void ExpireCatalogs(StepContext& step);
Deadline CatalogDeadline(const Engine& engine);
bool AreCatalogsQuiet(const Engine& engine, const Worker& active);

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

// Loads an earlier session's snapshot, and keeps this session's up to date for the next.

// For each of the client's requests, until a worker has served.
void ChooseSnapshot(StepContext& step, const Frame& request);
void OnSnapshotLoaded(StepContext& step, const event::SnapshotLoaded& loaded);

// The active `worker` has answered the client's `request`.
void LearnFromAnswer(StepContext& step, const Worker& worker, const Frame& request,
                     const Frame& response);
// The active worker has answered an opening of ours.
void LearnOpening(StepContext& step, Method method, const Frame& result);
// `listing` is the active `worker`'s, and is whole.
void LearnList(StepContext& step, const Worker& worker, const Listing& listing);

// They have led us to open a session that the server cannot take.
void ForgetSnapshots(StepContext& step);

}  // namespace understudy
