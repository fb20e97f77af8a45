// One writer across sessions: an undeclared write waits for its session's turn.

#pragma once

#include "core/engine/step_context.h"

namespace understudy {

bool MustWaitForTurn(const Engine& engine, const Frame& request, const Worker& worker);
void AskForTurn(StepContext& step);
// `worker` is about to be sent `request`, which is an undeclared write.
void UseTurn(StepContext& step, const Worker& worker, const Frame& request);
// Ends the turn once its writes are over, or its time is.
void AdvanceTurns(StepContext& step);

}  // namespace understudy
