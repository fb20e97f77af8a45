#include "shells/watch/saved_files.h"

#include "core/event.h"
#include "shells/platform/files.h"

namespace understudy {

absl::Status SavedFiles::Watch(const WatchPlan& plan, LogSink& log) {
  watch_.emplace(loop_, log, [this](const std::vector<WatchedChange>& changes) {
    for (const WatchedChange& change : changes) bytecode_.OnSaved(change.path);
    for (const WatchedChange& change : changes)
      sink_(event::FileChanged{change.path, change.still_open});
  });
  if (absl::Status started = watch_->Start(plan); !started.ok()) return started;
  for (const std::string& path : plan.paths) {
    if (!Exists(path)) log.Log("watching for " + path + ", which does not exist yet");
  }
  return absl::OkStatus();
}

}  // namespace understudy
