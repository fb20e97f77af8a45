// Sorts what a worker prints: responses, requests, notifications and noise.
#pragma once

#include "core/flow/turn.h"
#include "core/wire/line.h"

namespace understudy {

void OnWorkerLine(Turn& turn, Worker& worker, const event::WorkerLine& output);
void OnWorkerStderr(Turn& turn, Worker& worker, const SharedText& lines,
                    const SharedText& unmasked);

}  // namespace understudy
