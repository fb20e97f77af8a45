// From the start of a successor to its service.
#pragma once

#include <string>

#include "core/engine/engine.h"

namespace understudy {

// Takes a new worker through the candidate stages, as far as Ready.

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

// Restores the session into a candidate that is Ready, and puts it into service.

// Sends the next request that the candidate needs. Returns true once the session is whole in it.
bool Restore(StepContext& step, Worker& worker);

// Gives a trial copy the checkpoint alone, while refusing that can still keep the old worker.
// Returns true once it has taken it.
bool TryCheckpoint(StepContext& step, Worker& trial);
// `response` answers, or acknowledges, the request that Restore() sent last.
void OnRestoreAnswered(StepContext& step, Worker& worker, const Frame& response);

// Whether `worker` is a candidate that has yet to acknowledge the listen `id`.
bool AwaitsListen(const Worker& worker, const RequestId& id);

// Makes a restored candidate the active worker, and tells the client what has changed. The caller
// has dealt with the predecessor.
void Activate(StepContext& step, Worker& worker);

// Takes a session back from a new release that keeps being lost, unless the old release might
// misread what the new one has stored.

// `lost` was the active worker, or was to succeed it. Returns true if the next worker will run
// another release.
bool JudgeRelease(StepContext& step, const Worker& lost, const FailureReport& report);

// `candidate` runs, and may migrate the server's data at any moment. If nothing vouches for the way
// back, its release is from now on the one to start after a failure.
void CommitToRelease(StepContext& step, const Worker& candidate);
// Tells the operator that the session keeps a failing release. `record` is as "failed to start".
void StayWith(StepContext& step, const Generation& generation, std::string_view record);

}  // namespace understudy
