// A Watcher or a Poller on the event loop.

#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "shells/platform/loop.h"
#include "shells/supervisor/bequest.h"
#include "shells/supervisor/log_sink.h"
#include "shells/watch/poller.h"

namespace understudy {

class Watcher;  // Its header would bring inotify to every user of this one.

struct WatchPlan {
  std::vector<std::string> paths;
  std::vector<std::string> ignore_globs;
  Timeout poll;  // Empty to take the kernel's events instead.
  v1::HandOver::Watch inherited = {};
};

class LiveWatch {
 public:
  // `on_changes` gets at least one change. What cannot be watched goes to `log`.
  LiveWatch(Loop& loop, LogSink& log,
            std::function<void(const std::vector<WatchedChange>&)> on_changes);
  ~LiveWatch();

  absl::Status Start(const WatchPlan& plan);

  // Reports the changes so far, without waiting for the loop to see them.
  void Report();

  v1::HandOver::Watch Bequeath(v1::HandOver& hand_over) const;

 private:
  Loop& loop_;
  LogSink& log_;
  std::function<void(const std::vector<WatchedChange>&)> on_changes_;
  std::unique_ptr<Watcher> watcher_;
  std::optional<Readiness> readable_;
  std::optional<Poller> poller_;
  Timeout interval_;
  std::chrono::system_clock::time_point looked_at_ = std::chrono::system_clock::now();
  Timer next_look_;
};

}  // namespace understudy
