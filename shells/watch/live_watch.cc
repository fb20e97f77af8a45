#include "shells/watch/live_watch.h"

#include <utility>

namespace understudy {

LiveWatch::LiveWatch(Loop& loop, LogSink& log,
                     std::function<void(const std::vector<WatchedChange>&)> on_changes)
    : loop_(loop),
      log_(log),
      on_changes_(std::move(on_changes)),
      next_look_(loop, [this] { Report(); }) {}

absl::Status LiveWatch::Start(const WatchPlan& plan) {
  if (plan.poll) {
    poller_.emplace(plan.paths, plan.ignore_globs);
    interval_ = plan.poll;
    next_look_.Set(After(loop_.Now(), interval_));
    return absl::OkStatus();
  }
  auto watcher = Watcher::Create(plan.paths, plan.ignore_globs);
  if (!watcher.ok()) return watcher.status();
  watcher_ = *std::move(watcher);
  readable_.emplace(loop_, watcher_->descriptor(), [this] { Report(); })
      .Wait(Readiness::For::kReading);
  return absl::OkStatus();
}

void LiveWatch::Report() {
  Watcher::Batch batch;
  if (watcher_) batch = watcher_->Drain();
  if (poller_) {
    batch.changes = poller_->Look();
    next_look_.Set(After(loop_.Now(), interval_));
  }
  for (const std::string& problem : batch.problems) log_.Log(problem);
  if (!batch.changes.empty()) on_changes_(batch.changes);
}

}  // namespace understudy
