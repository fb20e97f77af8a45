// What the model is told of restarts, lost state and stale code. It reads results, not logs: so
// the news is added to its next tool result, or is the refusal of a call that must not run first.
#pragma once

#include <optional>

#include "core/engine/engine.h"

namespace understudy {

// Doubtful code was started after the last save, from what a failed or unfinished build had left;
// or a file has changed that we do not load yet.
enum class Staleness { kCurrent, kDoubtful, kStale };
Staleness StalenessOf(const Engine& engine, const Worker& worker);

// `worker`'s `response` to a tool's `call`, with the notices that apply: of a restart before it,
// that it ran twice, and that it came from older code than is saved.
SharedText WithNotices(StepContext& step, const Worker& worker, const Call& call,
                       const Frame& response);

// If a lost setup that is being repeated fails, the calls behind it must not have run.
bool AwaitsRepeatedSetup(const Engine& engine, const Call& call, const Worker& active);

// The refusal, if `call` must not go to the active worker.
std::optional<Failure> ApplyGuard(StepContext& step, const Call& call, const Safety& safety);

void OnSessionResumed(StepContext& step);

}  // namespace understudy
