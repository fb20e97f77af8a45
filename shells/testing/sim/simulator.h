// Runs the core against a simulated client and faulty workers, on virtual time, and checks the laws
// after every step. A seed decides everything, and gives the same session on every machine.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/event.h"
#include "core/settings.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

struct Run {
  // Together these replay the session. It ends with the step that broke a law, if one did.
  Settings settings;
  std::vector<Event> events;

  std::optional<Violation> violation;
  Tally tally;
};

// Faults strike for a while and then stop. The session must come to rest, still serve a call, and
// exit when its input ends.
Run Simulate(uint64_t seed);

}  // namespace understudy::sim
