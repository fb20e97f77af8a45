// Finds a hung worker without waiting for the client to cancel, where a mistake costs only time:
// the worker holds nothing, and every call that it runs can be replayed.
#pragma once

#include <optional>

#include "core/engine/step_context.h"

namespace understudy {

void CheckSilence(StepContext& step, Worker& worker);
std::optional<AttendedTime> SilenceDeadline(const Engine& engine, const Worker& worker);

// Whether `worker` is about to be replaced, unless it answers our probe.
bool IsUnderSuspicion(const Engine& engine, const Worker& worker);

}  // namespace understudy
