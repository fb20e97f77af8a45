// Keeps track of the state that answered calls leave in a worker, and of its loss.
#pragma once

#include <string>

#include "core/flow/turn.h"

namespace understudy {

// `worker` has answered `request` with `response`.
void RememberEffects(Turn& turn, const Worker& worker, const Frame& request, const Frame& response);

// `worker` may or may not have run `request`, so whatever that sets up may be the session's.
void RememberPossibleSetup(Turn& turn, const Worker& worker, const Frame& request);

// `successor` is about to serve, without what undeclared calls have set up in its predecessors.
void LoseContext(Turn& turn, const Worker& successor);

bool IsContextBeingSet(const Books& books);

// False if `call` would run in a context that was reset without the client's knowledge.
bool MayRunInContext(Turn& turn, const Call& call, const Safety& safety);

// Tells the client of all that was lost, by failing `call` and the tool calls that wait behind it.
void FailForLostState(Turn& turn, const Call& call);

// Judges the calls that returned before their tools were listed, by what `lister` has listed.
void JudgeUnlisted(Turn& turn, const Worker& lister);

// Fails the tool calls that wait, or else the next one, so that none runs in a silently reset
// server.
void LoseState(Turn& turn, const std::string& how);

// Fails the tool calls that wait, if state was lost and no call has said so yet.
void TellOfLoss(Turn& turn);

// `worker` will get no more calls; any state pinned to it is lost.
void ReleasePin(Turn& turn, const Worker& worker, std::string_view fate);

bool HasResourceSubscriptions(const Books& books);

}  // namespace understudy
