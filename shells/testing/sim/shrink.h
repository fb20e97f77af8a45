// Cuts a failing session down to the few events that matter.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/event.h"
#include "core/settings.h"
#include "shells/testing/sim/verdicts.h"

namespace understudy::sim {

// Feeds the events to a fresh core, and returns the first law that a step breaks.
std::optional<Violation> FirstViolation(const Settings& settings, std::span<const Event> events);

// Drops events for as long as `fails` holds of the rest, until no single one can go. The first
// event, which starts the session, stays.
std::vector<Event> Shrink(std::vector<Event> events,
                          const std::function<bool(std::span<const Event>)>& fails);

// Shrinks while the same law fails. A violation that the events alone do not show, because it took
// the simulator's knowledge or the end of the run, leaves them as they are.
std::vector<Event> Shrink(const Settings& settings, std::vector<Event> events, LawName law);

}  // namespace understudy::sim
