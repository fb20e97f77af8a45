// What a worker prints.
#pragma once

#include "core/engine/engine.h"
#include "core/wire/line.h"

namespace understudy {

// Sorts what a worker prints: responses, requests, notifications and noise.

void OnWorkerLine(StepContext& step, Worker& worker, const event::WorkerLine& output);
void OnWorkerStderr(StepContext& step, Worker& worker, const SharedText& lines,
                    const std::optional<SharedText>& unmasked);

// The last list_changed of each kind that a burst has held back.
void PassOnAnnouncements(StepContext& step);

// What a worker prints that may be an answer, but cannot be delivered. The proper answer may still
// come, but is no longer awaited for ever.

// Behind other text, it may only be a log's quotation.
void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response);
// Returns true if the `mended` response may be another protocol's, which the server has logged.
bool DoubtIfOnlyALog(StepContext& step, Worker& worker, const Batch& mended);

// A response under `id` was nobody's, and we cannot tell whether it meant "7" by 7, or the reverse.
// A link takes it so, and listens for no other.
void DoubtTwinOf(StepContext& step, Worker& worker, const RequestId& id);

void OnFragment(StepContext& step, Worker& worker, const Fragment& fragment);
// Its id is null, or missing.
void OnNamelessResponse(StepContext& step, Worker& worker, const Frame& response);

// Finds whom the answers without an id were for, once that is certain.
void AttributeLostAnswers(StepContext& step);
// Gives up our own requests whose proper answers have not come.
void ExpireLostAnswers(StepContext& step);

// A server's ending of a listen.
//
// A server that is told to terminate ends its listens first, and a client never reopens a listen
// that was ended. So the news waits a moment: if the worker goes meanwhile, the listen lives on in
// its successor.

// `frame` is a response or cancellation for `id`. Returns false if that is no listen that `worker`
// may end.
bool OnListenEnded(StepContext& step, Worker& worker, const RequestId& id, const Frame& frame);

void PassOnListenEnds(StepContext& step);
Deadline ListenDeadline(const Engine& engine);

}  // namespace understudy
