#include "shells/watch/saved_files.h"

#include "core/event.h"
#include "shells/platform/files.h"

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
    if (!Exists(path)) log.Log("watching for " + path + ", which does not exist yet");
  }
  return absl::OkStatus();
}

}  // namespace understudy
