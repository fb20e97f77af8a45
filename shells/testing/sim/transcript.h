// Simulated sessions as text for people. It shows payloads, so it is not for real sessions.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "core/event.h"
#include "core/settings.h"
#include "shells/testing/sim/simulator.h"

namespace understudy::sim {

// Runs the core over `events`, and writes that session as a trace.
absl::Status WriteTrace(const std::string& path, const Settings& settings,
                        std::span<const Event> events);

// The settings, and the last `steps` events, each with the actions that the core takes for it.
std::string Transcript(const Settings& settings, std::span<const Event> events, size_t steps);

// The seed, the broken law, and the end of the shrunk session. It also writes the shrunk session as
// a trace, and says where. The run must have a violation.
std::string DescribeFailure(uint64_t seed, const Run& run);

}  // namespace understudy::sim
