// Restores the session into a candidate that is Ready, and puts it into service.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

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

}  // namespace understudy
