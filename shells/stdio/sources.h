// Where new code comes from: watched files, and the release channel.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "shells/loop/background.h"
#include "shells/process/event_sink.h"
#include "shells/release/watcher.h"
#include "shells/stdio/log_sink.h"

namespace understudy {

class Sources {
 public:
  Sources(Loop& loop, const EventSink& sink, LogSink& log)
      : loop_(loop), sink_(sink), log_(log), background_(loop) {}

  absl::Status WatchFiles(const std::vector<std::string>& paths,
                          const std::vector<std::string>& ignore);
  absl::Status FollowChannel(const std::string& pointer);

  // Reports the changes of watched files that the kernel has noted so far.
  void ReportFileChanges();

  // Reads and hashes off the loop, then reports ChannelRead.
  void ReadChannel();

 private:
  struct Watch {
    Watch(Loop& loop, std::unique_ptr<Watcher> watcher, std::function<void()> on_change);

    std::unique_ptr<Watcher> watcher;
    Readiness readable;
  };

  std::vector<WatchedChange> Drain(Watch& watch);

  Loop& loop_;
  const EventSink& sink_;
  LogSink& log_;
  std::string pointer_;
  std::optional<Watch> files_;
  std::optional<Watch> channel_;
  Background background_;
};

}  // namespace understudy
