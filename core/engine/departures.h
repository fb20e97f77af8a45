// How workers leave, and how rollovers end.
#pragma once

#include <string>

#include "core/engine/engine.h"

namespace understudy {

// The ways in which we send a worker away.

// Stops `worker` in order; or kills it, once it has loaded, if it is outdated.
// If it is the active one, a successor is wanted.
void Dismiss(StepContext& step, Worker& worker,
             StopPlan::Cause cause = StopPlan::Cause::kReplacement);

// `active` is about to get `request`. An undeclared write outdates every candidate.
void Expose(StepContext& step, Worker& active, const Frame& request, const Safety& safety);
// A spare goes at once. Any other candidate has become a trial.
void Outdate(StepContext& step, Worker& candidate);

// Takes the next steps with the workers that are being stopped or are to be killed.
void AdvanceDepartures(StepContext& step);
// Sends the signals that are due. Only a tick may, since only that follows a look at the workers.
void ExpireStops(StepContext& step);

// Dismisses the candidate that the rollover in progress started, if there is one.
void DismissRolloverCandidate(StepContext& step);

// Kills `worker` at once, or stops it in order if it holds data. Its calls are resolved as after a
// crash, when it is gone. `why` continues "was killed", as in "as hung".
void Condemn(StepContext& step, Worker& worker, std::string_view why);

// Condemns the active worker to make way for a forced rollover.
void ForceOut(StepContext& step, Worker& active);

// The session leaves `worker` for another, though it has not crashed. If it may have held something
// in memory, the model will be told. `how` continues "The server".
void NoteReplacement(StepContext& step, const Worker& worker, std::string_view how);
// The same, for the rollover under way.
void NoteRolloverOf(StepContext& step, const Worker& worker);

// `worker` has closed a pipe. It may be about to save and exit, and gets the time if it may save.
void OnPipeClosed(StepContext& step, Worker& worker);
// After an orderly exit, its children get that time. After a crash they are killed.
void OnExited(StepContext& step, Worker& worker, const event::WorkerExited& exit);

// Sends no more calls to `worker` if its process has turned out to be ending.
void NoticeEnding(StepContext& step, const Worker& worker);

// Tells the client that nobody waits for the answers to `worker`'s requests.
void CancelCallbacks(StepContext& step, const Worker& worker);

// Whether the client still expects something of `worker`.
bool HasWork(const Engine& engine, const Worker& worker);
// Whether it has begun a write that the client still wants, as a call or as a task.
bool RunsWantedWrite(const Engine& engine, const Worker& worker);

// Stops retiring workers that have finished, those that keep a write waiting, and the oldest of
// too many.
void DismissRetired(StepContext& step);

// How a rollover ends or is put off, and what follows when a worker has failed.

// Ends the rollover, its generation being active.
void CompleteRollover(StepContext& step);

// Ends a rollover that has nothing to do, because the generation it wants is already running.
void EndUnchanged(StepContext& step);

// Ends the rollover, the active worker going on untouched. A release is not tried again.
void RejectRollover(StepContext& step, std::string reason, std::string output = {});

// Ends the rollover with no blame on its generation.
void DropRollover(StepContext& step, const std::string& reason);

// The rollover stays wanted, but nobody waits for it any longer.
void DeferRollover(StepContext& step, const std::string& blocker);

// There is no active worker, and the last one or a candidate has failed: decides when the next
// starts, if at all.
void ScheduleRestart(StepContext& step, bool was_healthy);

// The session cannot begin. It ends, with this exit status.
void Abort(StepContext& step, int exit_status, const std::string& reason);

// Says, once in a session, that new code replaces the old without proof that it starts.
void WarnOfNoTrial(StepContext& step, std::string_view why);

}  // namespace understudy
