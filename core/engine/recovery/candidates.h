// Takes a new worker through the candidate stages, as far as Ready.
#pragma once

#include <string>

#include "core/engine/step_context.h"

namespace understudy {

// It is active from the start, for the client to open; or a candidate, if we have stood in for it.
void StartFirstWorker(StepContext& step, const Generation& generation);

// Beside a worker that holds data it is only a trial: outdated from the start.
void StartCandidate(StepContext& step, const Generation& generation, bool spare);

// Whether rejecting `candidate` leaves something better: the active worker, or the last good
// release.
bool HasAlternative(const Engine& engine, const Worker& candidate);

// Takes each candidate as far as it can go, or fails it at its deadline.
void AdvanceCandidates(StepContext& step);

void OnOpeningAnswered(StepContext& step, Worker& worker, const Frame& response);

// `reason` continues "the new worker", as in "exited with status 1".
void FailCandidate(StepContext& step, Worker& worker, const std::string& reason);

Deadline CandidateDeadline(const Worker& worker);

}  // namespace understudy
