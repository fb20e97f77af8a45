// Told first: which calls the guard refuses after a loss, and in what words.
#pragma once

#include <optional>
#include <string>

#include "core/engine/step_context.h"

namespace understudy {

// If a lost setup that is being repeated fails, the calls behind it must not have run.
bool AwaitsRepeatedSetup(const Engine& engine, const Call& call, const Worker& active);

// The refusal, if `call` must not go to the active worker.
std::optional<Failure> ApplyGuard(StepContext& step, const Call& call, const Safety& safety);

// What the model is told of a restart, without a final full stop. `how` continues "The server".
std::string DescribeRestart(const Engine& engine, const std::string& how, bool with_loss);

}  // namespace understudy
