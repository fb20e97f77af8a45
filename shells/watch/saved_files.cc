#include "shells/watch/saved_files.h"

#include <unistd.h>

#include "core/event.h"

namespace understudy {

absl::Status SavedFiles::Watch(Loop& loop, LogSink& log, const EventSink& sink,
                               const std::vector<std::string>& paths,
                               const std::vector<std::string>& ignore) {
  auto watcher = Watcher::Create(paths, ignore);
  if (!watcher.ok()) return watcher.status();
  watch_.emplace(loop, log, *std::move(watcher),
                 [&sink](const std::vector<WatchedChange>& changes) {
                   for (const WatchedChange& change : changes)
                     sink(event::FileChanged{change.path, change.still_open});
                 });
  for (const std::string& path : paths) {
    if (access(path.c_str(), F_OK) != 0)
      log.Log("watching for " + path + ", which does not exist yet");
  }
  return absl::OkStatus();
}

}  // namespace understudy
