// Sorts what the client sends: calls, cancellations, other notifications, answers and mistakes.
#pragma once

#include "core/engine/engine.h"
#include "core/wire/line.h"

namespace understudy {

void OnClientLine(StepContext& step, const Line& line);

}  // namespace understudy
