// Carries workers' requests to the client, and its answers back.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

void OnWorkerRequest(StepContext& step, Worker& worker, const Frame& request);

// Passes on the requests without whose answers a candidate cannot get ready. A spare goes
// instead: nobody is to log in for a copy that may never serve.
void AskForCandidate(StepContext& step, Worker& worker, Candidate& candidate);

// `answer` is the client's response, or the outline of one that was too large to pass on.
void OnCallbackAnswered(StepContext& step, const Frame& answer, bool oversize);

// Returns false if `cancellation` names no request of `worker`'s.
bool OnCallbackCancelled(StepContext& step, Worker& worker, const Frame& cancellation);

void RefuseCallback(StepContext& step, Worker& worker, std::string_view id_text,
                    std::string_view why);

}  // namespace understudy
