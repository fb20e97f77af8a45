// Keeps track of the state that answered calls leave in a worker, and of its loss.
#pragma once

#include <string>

#include "core/engine/step_context.h"

namespace understudy {

// `worker` has answered `request` with `response`.
void RememberEffects(StepContext& step, const Worker& worker, const Frame& request,
                     const Frame& response);

// `worker` may or may not have run `request`, so whatever that sets up may be the session's.
void RememberPossibleSetup(StepContext& step, const Worker& worker, const Frame& request);

// The same for one that the client no longer wants.
void RememberCancelled(StepContext& step, const Worker& worker, const Frame& request);
// `successor` is about to serve, without what undeclared calls have set up in its predecessors.
void LoseContext(StepContext& step, const Worker& successor);

bool IsContextBeingSet(const Engine& engine);

// False if `call` would run in a context that was reset without the client's knowledge.
bool MayRunInContext(StepContext& step, const Call& call, const Safety& safety);

// Tells the client of all that was lost, by failing `call` and the tool calls that wait behind it.
void FailForLostState(StepContext& step, const Call& call);

// For a call that comes back late, to be sent again. It fails if state was lost since it was sent.
void Requeue(StepContext& step, Call call);
// Judges the calls that returned before their tools were listed, by what `lister` has listed.
void JudgeUnlisted(StepContext& step, const Worker& lister);

// Fails the tool calls that wait, or else the next one, so that none runs in a silently reset
// server.
void LoseState(StepContext& step, const std::string& how);

// Fails the tool calls that wait, if state was lost and no call has said so yet.
void TellOfLoss(StepContext& step);

// `worker` will get no more calls; any state that is pinned to it, or in no checkpoint, is lost.
void ReleaseState(StepContext& step, const Worker& worker, std::string_view exit_reason);

bool HasSubscriptions(const RestoreLog& restore_log);
bool HasResourceSubscriptions(const RestoreLog& restore_log);

}  // namespace understudy
