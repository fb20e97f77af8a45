// Probes a worker whose calls were cancelled, and replaces it if it is hung.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

void CheckForHang(StepContext& step, Worker& worker);
std::optional<AttendedTime> HangDeadline(const Engine& engine, const Worker& worker);

// Whether a probed worker's silence has a limit, once a call waits for it.
bool CanBeFoundHung(const Engine& engine, const Worker& worker);

// Has the shell look at the workers that are stopping, or that were sent a write and are silent.
void ObserveWorkers(StepContext& step);
void OnObserved(StepContext& step, Worker& worker, const event::WorkerObserved& observed);

}  // namespace understudy
