#include "shells/watch/live_watch.h"

#include <utility>

#include "shells/watch/watcher.h"

namespace understudy {

LiveWatch::LiveWatch(Loop& loop, LogSink& log,
                     std::function<void(const std::vector<WatchedChange>&)> on_changes)
    : loop_(loop),
      log_(log),
      on_changes_(std::move(on_changes)),
      next_look_(loop, [this] { Report(); }) {}

LiveWatch::~LiveWatch() = default;

absl::Status LiveWatch::Start(const WatchPlan& plan) {
  if (plan.poll) {
    poller_.emplace(plan.paths, plan.ignore_globs);
    if (const Duration then(plan.inherited.looked_at_microseconds()); then > 0s)
      poller_->Rewind(looked_at_ = std::chrono::system_clock::time_point(then));
    interval_ = plan.poll;
    next_look_.Set(After(loop_.Now(), interval_));
    return absl::OkStatus();
  }
  auto watcher = Watcher::Create(plan.paths, plan.ignore_globs, Inherit(plan.inherited.inotify()));
  if (!watcher.ok()) return watcher.status();
  watcher_ = *std::move(watcher);
  readable_.emplace(loop_, watcher_->descriptor(), [this] { Report(); })
      .Wait(Readiness::For::kReading);
  return absl::OkStatus();
}

v1::HandOver::Watch LiveWatch::Bequeath(v1::HandOver& hand_over) const {
  v1::HandOver::Watch watch;
  if (watcher_) watch.set_inotify(Leave(hand_over, watcher_->descriptor()));
  if (poller_) watch.set_looked_at_microseconds(looked_at_.time_since_epoch() / 1us);
  return watch;
}

void LiveWatch::Report() {
  Watcher::Batch batch;
  if (watcher_) batch = watcher_->Drain();
  if (poller_) {
    looked_at_ = std::chrono::system_clock::now();
    batch.changes = poller_->Look();
    next_look_.Set(After(loop_.Now(), interval_));
  }
  for (const std::string& problem : batch.problems) log_.Log(problem);
  if (!batch.changes.empty()) on_changes_(batch.changes);
}

}  // namespace understudy
