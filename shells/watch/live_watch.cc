#include "shells/watch/live_watch.h"

namespace understudy {

LiveWatch::LiveWatch(Loop& loop, LogSink& log, std::unique_ptr<Watcher> watcher,
                     std::function<void(const std::vector<WatchedChange>&)> on_changes)
    : log_(log),
      watcher_(std::move(watcher)),
      on_changes_(std::move(on_changes)),
      readable_(loop, watcher_->descriptor(), [this] { Report(); }) {
  readable_.Wait(Readiness::For::kReading);
}

void LiveWatch::Report() {
  const Watcher::Batch batch = watcher_->Drain();
  for (const std::string& problem : batch.problems) log_.Log(problem);
  if (!batch.changes.empty()) on_changes_(batch.changes);
}

}  // namespace understudy
