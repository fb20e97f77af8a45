// Keeps track of the state that answered calls leave in a worker, and of its loss.
#pragma once

#include <string>

#include "core/flow/turn.h"

namespace understudy {

// `worker` has answered `request`, whose safety there is `safety`, with `response`.
void RememberEffects(Turn& turn, const Worker& worker, const Frame& request, const Safety& safety,
                     const Frame& response);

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
