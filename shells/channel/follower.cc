#include "shells/channel/follower.h"

#include <algorithm>

#include "core/event.h"
#include "shells/channel/channel.h"

namespace understudy {

absl::Status ChannelFollower::Follow(const std::string& pointer, LogSink& log) {
  auto watcher = Watcher::Create({pointer}, {});
  if (!watcher.ok()) return watcher.status();
  pointer_ = pointer;
  watch_.emplace(
      loop_, log, *std::move(watcher), [this](const std::vector<WatchedChange>& changes) {
        const auto is_whole = [](const WatchedChange& change) { return !change.still_open; };
        if (std::any_of(changes.begin(), changes.end(), is_whole)) sink_(event::ChannelChanged{});
      });
  return absl::OkStatus();
}

void ChannelFollower::Read() {
  background_.Run([this]() -> Background::Conclusion {
    return [this, release = ReadChannel(pointer_)] {
      sink_(release.ok() ? event::ChannelRead{*release}
                         : event::ChannelRead{std::string(release.status().message())});
    };
  });
}

}  // namespace understudy
