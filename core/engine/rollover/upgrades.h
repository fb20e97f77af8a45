// Brings a session to rest, so that its shell can hand it over to another understudy.

#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace understudy {

void OnUpgradeRequested(StepContext& step);
void OnUpgradeFailed(StepContext& step, const std::string& reason);
void OnHandedOver(StepContext& step, const std::string& version);

void AdvanceUpgrade(StepContext& step);

// Why the session is not at rest, as a clause; empty if it is. At rest, Engine::Carry() has all of
// it, and no shell owes it an answer.
std::optional<std::string> WhyNotAtRest(const Engine& engine);

}  // namespace understudy
