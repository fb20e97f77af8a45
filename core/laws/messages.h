// What the checker and the simulated peers need to read from a message, beyond its envelope.
#pragma once

#include <optional>
#include <string>

#include "core/wire/frame.h"

namespace understudy::laws {

struct Failure {
  std::string outcome;
  std::string reason;
};

// The failure that a response reports in understudy's format, as a result or as an error.
std::optional<Failure> FailureIn(const Frame& response);

bool HasErrorCode(const Frame& response, int code);

// Whether understudy may have chosen this request's id: its own count down from 2^31-1.
bool HasPrivateId(const Frame& request);

// Whether the request goes on with a task or a multi-round call, and so belongs to its owner.
bool IsFollowUp(const Frame& request);

// The request that a worker is to get under --agent-tools: the call that an understudy_call names,
// or else `request` itself. Empty if understudy answers it.
std::optional<Frame> MeantForWorker(const Frame& request);

// Whether a page of a tool listing ends with our three tools.
bool EndsWithAgentTools(JsonView page);

// Such as `tools/call 7` or `response 7`.
std::string Label(const Frame& frame);

}  // namespace understudy::laws
