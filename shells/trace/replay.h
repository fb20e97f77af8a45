// Feeds a trace's events to a fresh core, with no process, clock or waiting, and checks that the
// laws hold and that the actions are the recorded ones.
#pragma once

#include <optional>
#include <string>

#include "shells/trace/reader.h"

namespace understudy {

// Empty if the whole trace replays. Otherwise a report, in lines, of the first step that does not:
// its event, and the expected and actual actions. An error means that the trace cannot be read.
absl::StatusOr<std::optional<std::string>> Replay(TraceReader& trace);

}  // namespace understudy
