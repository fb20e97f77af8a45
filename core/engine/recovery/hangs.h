// Calls and workers that do not answer.
#pragma once

#include <optional>

#include "core/engine/engine.h"

namespace understudy {

// Cancelled calls, silent calls, and workers that take no input.

// Stops waiting for a call in flight, and watches for the worker to show that it is not hung.
// Returns the call, which the caller ends. If it is answered after all before its slot is freed,
// the state that it left counts. A later answer is only dropped: the client cannot rely on that
// state.
Call Abandon(StepContext& step, Worker& worker, const RequestId& id, bool timed_out);

void OnBacklog(StepContext& step, Worker& worker, ByteCount unwritten);

// Stops reading the workers whose output is for the client while the client takes none.
void ApplyBackpressure(StepContext& step);

void ExpireTimeouts(StepContext& step);
Deadline TimeoutDeadline(const Engine& engine);

// Pings a worker whose calls were cancelled, and replaces it if it is hung.

void CheckForHang(StepContext& step, Worker& worker);
std::optional<AttendedTime> HangDeadline(const Engine& engine, const Worker& worker);

// Whether a pinged worker's silence has a limit, once a call waits for it.
bool CanBeFoundHung(const Engine& engine, const Worker& worker);

// Has the shell look at the workers that are stopping, or that were sent a write and are silent.
void ObserveWorkers(StepContext& step);
void OnObserved(StepContext& step, Worker& worker, const event::WorkerObserved& observed);

// Finds a hung worker without waiting for the client to cancel, where a mistake costs only time:
// the worker holds nothing, and every call that it runs can be replayed.

void CheckSilence(StepContext& step, Worker& worker);
std::optional<AttendedTime> SilenceDeadline(const Engine& engine, const Worker& worker);

// Whether `worker` is about to be replaced, unless it answers our ping.
bool IsUnderSuspicion(const Engine& engine, const Worker& worker);

}  // namespace understudy
