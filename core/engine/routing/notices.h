// A model reads results, not logs. So what it must know is appended to its next tool result.
#pragma once

#include "core/engine/step_context.h"
#include "core/json/splice.h"

namespace understudy {

// Adds to `worker`'s `result` of a tool's `call` the notices that apply: of a crash before it, that
// it ran twice, and that it came from older code than is saved.
void AppendNotices(StepContext& step, const Worker& worker, const Call& call, const Frame& result,
                   Splice& splice);

}  // namespace understudy
