// The requests that need no worker, and so wake none.
#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// Answers a ping while the service is stopped; a discovery or a listing of tools while it is
// stopped for idleness; and a question about a task whose outcome we keep. Returns false for any
// other call.
bool AnswerWithoutWorker(StepContext& step, const Call& call);

}  // namespace understudy
