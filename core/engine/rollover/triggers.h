// What asks for new code, and how that code is prepared: debounced, built, and read from a channel.
#pragma once

#include "core/engine/step_context.h"
#include "core/event.h"

namespace understudy {

// The first worker's code is prepared like any other; under --lazy, only once a call needs it.
void OnStarted(StepContext& step);

void OnFileChanged(StepContext& step, const event::FileChanged& change);
void OnChannelChanged(StepContext& step);
void OnRolloverRequested(StepContext& step, const event::RolloverRequested& request);

void OnBuildFinished(StepContext& step, const event::BuildFinished& build);
void OnChannelRead(StepContext& step, const event::ChannelRead& read);

// Ends the debounce when it is due.
void AdvancePreparation(StepContext& step);

}  // namespace understudy
