// A Watcher on the event loop.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "shells/platform/loop.h"
#include "shells/supervisor/log_sink.h"
#include "shells/watch/watcher.h"

namespace understudy {

class LiveWatch {
 public:
  // `on_changes` gets at least one change. What cannot be watched goes to `log`.
  LiveWatch(Loop& loop, LogSink& log, std::unique_ptr<Watcher> watcher,
            std::function<void(const std::vector<WatchedChange>&)> on_changes);

  // Reports the changes that the kernel has noted so far, without waiting for the loop to see them.
  void Report();

 private:
  LogSink& log_;
  std::unique_ptr<Watcher> watcher_;
  std::function<void(const std::vector<WatchedChange>&)> on_changes_;
  Readiness readable_;
};

}  // namespace understudy
