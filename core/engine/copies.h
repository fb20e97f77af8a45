// One writer, within a session and among sessions.
#pragma once

#include "core/engine/engine.h"

namespace understudy {

// One writer: the rules that keep two copies of a server from destroying each other's data.
//
// A server that declares nothing may read its store as it starts, rewrite it then, and save it at
// any time up to its exit. None of this applies under --stateless or --url.

// Whether `worker` may keep data that no other copy must touch: one of its tools is an undeclared
// write, or its tools are unknown. It must end in order before its successor starts.
bool HoldsData(const Engine& engine, const Worker& worker);
// Whether it has been sent such a write, and so may hold what it has not saved.
bool MayHaveUnsavedData(const Engine& engine, const Worker& worker);

// Whether all that it could save is older than what another session has written. A kill would not
// reach a container.
bool IsOutdatedByRival(const Engine& engine, const Worker& worker);

// Wanted, cancelled or as a task.
bool IsAnyWriteRunning(const Engine& engine, const Worker& active);

// Whether a copy other than `worker` is still starting.
bool AnotherCopyLoads(const Engine& engine, const Worker& worker);

// Whether a worker may start now: none is starting, saving or being cleaned up after, and under
// --exclusive none is left.
bool MayStartWorker(const Engine& engine);

// Whether a call with this access must wait before it goes to `active`.
bool MustWaitForCopies(const Engine& engine, const Worker& active, Access access);

// Whether `worker` is on its way out, or on trial, and no successor can start until that is over.
bool DelaysSuccessor(const Engine& engine, const Worker& worker);

// One writer across sessions: an undeclared write waits for its session's turn.

bool MustWaitForTurn(const Engine& engine, const Safety& safety);
void AskForTurn(StepContext& step);
// `worker` is about to be sent `request`, which is an undeclared write.
void UseTurn(StepContext& step, const Worker& worker, const Frame& request);
// Ends the turn once its writes are over, or its time is.
void AdvanceTurns(StepContext& step);

}  // namespace understudy
