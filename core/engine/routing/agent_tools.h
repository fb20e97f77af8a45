// Answers the calls of the agent tools.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/engine/engine.h"

namespace understudy {

// For when they are on. Returns the call that the server is to get: `call` itself, or what an
// understudy_call stands for. Empty if the call is ours to answer.
std::optional<Call> InterceptAgentTool(StepContext& step, Call call);

// Answers the calls whose rollover has come to its outcome.
void AnswerAgentCalls(StepContext& step);

Deadline AgentCallDeadline(const Engine& engine);

// Returns false if `id` is no such call.
bool CancelAgentCall(StepContext& step, const RequestId& id);

}  // namespace understudy
