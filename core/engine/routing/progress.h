// Keeps a call's progress rising across its workers, and through the waits between them.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// Returns whether the client is to see `worker`'s notification.
bool OnProgress(StepContext& step, const Worker& worker, const Frame& progress);

// Sends progress for the calls that are held or being replayed, if that is due. Clients give up on
// a call that shows none.
void KeepCallsAlive(StepContext& step);

}  // namespace understudy
