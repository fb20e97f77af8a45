// Spells the core's actions as a scenario shows them.
#pragma once

#include <string>

#include "core/action.h"

namespace understudy::scenario {

// One line, or two for a failure, without the final newline.
std::string SpellAction(const Action& action);

}  // namespace understudy::scenario
