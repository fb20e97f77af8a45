// Probes a worker whose calls were cancelled, and replaces it if it is hung.
#pragma once

#include "core/flow/turn.h"

namespace understudy {

void CheckForHang(Turn& turn, Worker& worker);
std::optional<AttendedTime> HangDeadline(const Books& books, const Worker& worker);

// Whether a probed worker's silence has a limit, once a call waits for it.
bool CanBeFoundHung(const Books& books, const Worker& worker);

// Has the shell look at the workers that are stopping, or that were sent a write and are silent.
void ObserveWorkers(Turn& turn);
void OnObserved(Turn& turn, Worker& worker, const event::WorkerObserved& observed);

}  // namespace understudy
