// A call's answer and its progress, on their way to the client.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// Finds who waits for a worker's response, if anyone, and delivers it.

void OnWorkerResponse(StepContext& step, Worker& worker, const Frame& response);

// For a response that was too large or too deep to read; its outline has its id and outcome.
void OnOversizeResponse(StepContext& step, Worker& worker, const Frame& as_it_came);

// Whether we await an answer under this id, for a request of our own or a listen that we reopen.
bool IsOurs(const Worker& worker, const RequestId& id);

// The id of the request that `worker` means by `id`.
RequestId MeantBy(const Worker& worker, const RequestId& id);

// An error of ours, to stand for the answer to `id`. `why` continues "The server".
Frame ErrorInPlaceOf(const RequestId& id, std::string_view why);

// The client's call that `worker` is running under `id`, if any.
RunningCall* FindRunning(Engine& engine, const Worker& worker, const RequestId& id);

// A model reads results, not logs. So what it must know is added to its next tool result.

// Doubtful code was started after the last save, from what a failed or unfinished build had left;
// or a file has changed that we do not load yet.
enum class Staleness { kCurrent, kDoubtful, kStale };
Staleness StalenessOf(const Engine& engine, const Worker& worker);

// `worker`'s `response` to a tool's `call`, with the notices that apply: of a restart before it,
// that it ran twice, and that it came from older code than is saved.
SharedText WithNotices(StepContext& step, const Worker& worker, const Call& call,
                       const Frame& response);

// Keeps a call's progress rising across its workers, and through the waits between them.

// Returns whether the client is to see `worker`'s notification.
bool OnProgress(StepContext& step, const Worker& worker, const Frame& progress);

// Sends progress for the calls that are held or being replayed, if that is due. Clients give up on
// a call that shows none.
void KeepCallsAlive(StepContext& step);

}  // namespace understudy
