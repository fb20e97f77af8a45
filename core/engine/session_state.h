// The state that a session has in its worker.
#pragma once

#include <string>

#include "core/engine/engine.h"

namespace understudy {

// Keeps track of the state that answered calls leave in a worker, and of its loss.

// `worker` has answered `request` with `response`.
void RememberEffects(StepContext& step, const Worker& worker, const Frame& request,
                     const Frame& response);

// `worker` may or may not have run `request`, so whatever that sets up may be the session's.
void RememberPossibleSetup(StepContext& step, const Worker& worker, const Frame& request);

// The same for one that the client no longer wants.
void RememberCancelled(StepContext& step, const Worker& worker, const Frame& request);
// `successor` is about to serve, without what undeclared calls have set up in its predecessors.
void LoseSetups(StepContext& step, const Worker& successor);

// Why the session must stay with its worker, if it must. An open transaction pins it until there
// has been no call for --hang-timeout.
std::optional<std::string> WhyPinned(const Engine& engine);
Deadline PinDeadline(const Engine& engine);

// Judges the calls that returned before their tools were listed, by what `lister` has listed.
void JudgeUnlisted(StepContext& step, const Worker& lister);

// Raises the guard, so that no call runs in a silently reset server.
void LoseState(StepContext& step, const std::string& how);

// `worker` will get no more calls; any state that is pinned to it, or in no checkpoint, is lost.
void ReleaseState(StepContext& step, const Worker& worker, std::string_view exit_reason);

bool HasSubscriptions(const RestoreLog& restore_log);
bool HasResourceSubscriptions(const RestoreLog& restore_log);

// Takes checkpoints from the active worker, and pins the session while that fails.

// Asks for one, if that is due.
void AdvanceCheckpoints(StepContext& step);
void OnCheckpointAnswered(StepContext& step, const Worker& worker, const Frame& response);
void ExpireCheckpoint(StepContext& step);
Deadline CheckpointDeadline(const Engine& engine);

// Whether the session has state that lives on only through a checkpoint.
bool HasCheckpointedState(const Engine& engine);

}  // namespace understudy
