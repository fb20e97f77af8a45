// What begins a rollover.
#pragma once

#include <string_view>

#include "core/engine/engine.h"
#include "core/event.h"

namespace understudy {

// What asks for new code, and how that code is prepared: debounced, built, and read from a channel.

// The first worker's code is prepared like any other; under --lazy, only once a call needs it.
void OnStarted(StepContext& step);

void OnFileChanged(StepContext& step, const event::FileChanged& change);
void OnChannelChanged(StepContext& step);
void OnRolloverRequested(StepContext& step, const event::RolloverRequested& request);

void OnBuildFinished(StepContext& step, const event::BuildFinished& build);
void OnChannelRead(StepContext& step, const event::ChannelRead& read);

// Ends the debounce when it is due.
void AdvancePreparation(StepContext& step);
Deadline PreparationDeadline(const Engine& engine);

// Finds a worker that lives but is useless, and renews it: replaces it by a rollover to the same
// code, so that no running call fails.

// `worker` has given `response` to the client's `request`.
void JudgeAnswer(StepContext& step, Worker& worker, const Frame& request, const Frame& response);
void JudgeOutput(StepContext& step, Worker& worker, std::string_view lines);
void OnHealthTested(StepContext& step, Worker& worker, const Frame& response);
void OnMeasured(StepContext& step, Worker& worker, ByteCount memory);

void AdvanceHealth(StepContext& step);
Deadline HealthDeadline(const Engine& engine);

}  // namespace understudy
