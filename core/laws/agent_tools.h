// What --agent-tools means to the laws, worked out apart from the core.
#pragma once

#include <optional>

#include "core/wire/frame.h"

namespace understudy::laws {

// The request that a worker is to get: the call that an understudy_call names, or else `request`
// itself. Empty if understudy answers it.
std::optional<Frame> MeantForWorker(const Frame& request);

// Whether a page of a tool listing ends with our three tools.
bool EndsWithAgentTools(JsonView page);

}  // namespace understudy::laws
