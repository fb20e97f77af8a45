// What the checker and the simulated peers need to read from a message, beyond its envelope.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/wire/frame.h"
#include "core/wire/line.h"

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

// The whole frames of a line, in order. An outline is not one, nor is a response behind other text.
std::vector<Frame> FramesOf(const Line& line);

// Such as `tools/call 7` or `response 7`.
std::string Label(const Frame& frame);

}  // namespace understudy::laws
