// Loads an earlier session's snapshot, and keeps this session's up to date for the next.
#pragma once

#include "core/engine/step_context.h"
#include "core/event.h"

namespace understudy {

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
