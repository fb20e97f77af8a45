#include "shells/watch/saved_files.h"

#include <unistd.h>

#include "core/event.h"

namespace understudy {

absl::Status SavedFiles::Watch(Loop& loop, LogSink& log, const EventSink& sink,
                               const WatchPlan& plan) {
  watch_.emplace(loop, log, [this, &sink](const std::vector<WatchedChange>& changes) {
    for (const WatchedChange& change : changes) bytecode_.OnSaved(change.path);
    for (const WatchedChange& change : changes)
      sink(event::FileChanged{change.path, change.still_open});
  });
  if (absl::Status started = watch_->Start(plan); !started.ok()) return started;
  for (const std::string& path : plan.paths) {
    if (access(path.c_str(), F_OK) != 0)
      log.Log("watching for " + path + ", which does not exist yet");
  }
  return absl::OkStatus();
}

}  // namespace understudy
