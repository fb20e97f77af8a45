// Tells a session of the files that are saved under --watch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "shells/supervisor/event_sink.h"
#include "shells/watch/live_watch.h"

namespace understudy {

class SavedFiles {
 public:
  absl::Status Watch(Loop& loop, LogSink& log, const EventSink& sink,
                     const std::vector<std::string>& paths, const std::vector<std::string>& ignore);

  // So that a save is reported before a call that the client made after it.
  void Report() {
    if (watch_) watch_->Report();
  }

 private:
  std::optional<LiveWatch> watch_;
};

}  // namespace understudy
