// Asks a successor what became of a call that is in doubt. The call keeps its place in the queue
// meanwhile, so that later ones wait behind it.

#pragma once

#include "core/engine/step_context.h"

namespace understudy {

// The call at the front of the queue is in doubt, and would go to `worker`. Returns false if it
// has failed instead, since that worker cannot know.
bool Inquire(StepContext& step, Worker& worker);

struct CompletedCall {
  Call call;
  Frame response;
};
// Settles the call that was asked about. One that has completed is the caller's to answer.
std::optional<CompletedCall> OnVerdict(StepContext& step, const Worker& worker,
                                       const Frame& response);

// `read` is how much of its input it took.
void OnAskedWorkerGone(StepContext& step, const Worker& worker, ByteCount read);
// Gives up a question whose call has ended, or whose time is over.
void AdvanceInquiry(StepContext& step);

}  // namespace understudy
