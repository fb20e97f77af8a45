#include "shells/channel/follower.h"

#include <algorithm>

#include "core/event.h"
#include "shells/channel/channel.h"

namespace understudy {

absl::Status ChannelFollower::Follow(const std::string& pointer, Timeout poll, LogSink& log,
                                     const v1::HandOver::Watch& inherited) {
  pointer_ = pointer;
  watch_.emplace(loop_, log, [this](const std::vector<WatchedChange>& changes) {
    const auto is_whole = [](const WatchedChange& change) { return !change.still_open; };
    if (std::any_of(changes.begin(), changes.end(), is_whole)) sink_(event::ChannelChanged{});
  });
  return watch_->Start(
      {.paths = {pointer}, .ignore_globs = {}, .poll = poll, .inherited = inherited});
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
