// --idle-stop: the requests that need not wake a worker.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// While the worker is stopped for idleness, answers a ping, discovery or listing of tools from
// what we hold. Returns false if the call needs a worker.
bool AnswerWhileIdle(StepContext& step, const Call& call);

}  // namespace understudy
