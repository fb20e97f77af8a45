// A model reads results, not logs. So what it must know is added to its next tool result.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Doubtful code was started after the last save, from what a failed or unfinished build had left;
// or a file has changed that we do not load yet.
enum class Staleness { kCurrent, kDoubtful, kStale };
Staleness StalenessOf(const Engine& engine, const Worker& worker);

// `worker`'s `response` to a tool's `call`, with the notices that apply: of a restart before it,
// that it ran twice, and that it came from older code than is saved.
SharedText WithNotices(StepContext& step, const Worker& worker, const Call& call,
                       const Frame& response);

}  // namespace understudy
