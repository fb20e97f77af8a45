// A trace without its payloads, for people or for programs.
#pragma once

#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "shells/trace/summary.h"

namespace understudy {

// Such as "to worker 2: request 7 tools/call echo". Safe for a terminal.
std::string Describe(const Happening& happening);

enum class TraceFormat {
  kTimeline,
  kJsonLines,  // One object a record.
  kPerfetto,   // Chrome's trace-event JSON.
};

// Prints as it reads. If a record cannot be read, what came before it is still a whole document.
absl::Status Show(TraceReader& trace, TraceFormat format, void (*print)(std::string_view));

}  // namespace understudy
