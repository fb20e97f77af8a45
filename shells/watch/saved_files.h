// Tells a session of the files that are saved under --watch.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "shells/supervisor/event_sink.h"
#include "shells/watch/bytecode.h"
#include "shells/watch/live_watch.h"

namespace understudy {

class SavedFiles {
 public:
  SavedFiles(Loop& loop, const EventSink& sink) : loop_(loop), sink_(sink) {}

  absl::Status Watch(const WatchPlan& plan, LogSink& log);

  // So that a save is reported before a call or an answer that came after it.
  void Report() {
    if (watch_) watch_->Report();
  }

  void DropStaleBytecode() { bytecode_.Remove(); }
  void Bequeath(v1::HandOver& hand_over) const {
    if (watch_) *hand_over.mutable_watched_files() = watch_->Bequeath(hand_over);
  }

 private:
  Loop& loop_;
  const EventSink& sink_;
  std::optional<LiveWatch> watch_;
  StaleBytecode bytecode_;
};

}  // namespace understudy
