// Tells a session when its channel changes, and reads the release that the channel names.
#pragma once

#include <optional>
#include <string>

#include "absl/status/status.h"
#include "shells/platform/background.h"
#include "shells/supervisor/event_sink.h"
#include "shells/watch/live_watch.h"

namespace understudy {

class ChannelFollower {
 public:
  ChannelFollower(Loop& loop, const EventSink& sink)
      : loop_(loop), sink_(sink), background_(loop) {}

  absl::Status Follow(const std::string& pointer, Timeout poll, LogSink& log,
                      const v1::HandOver::Watch& inherited);
  void Bequeath(v1::HandOver& hand_over) const {
    if (watch_) *hand_over.mutable_watched_channel() = watch_->Bequeath(hand_over);
  }

  // Reads and hashes off the loop, then reports ChannelRead.
  void Read();

 private:
  Loop& loop_;
  const EventSink& sink_;
  std::string pointer_;
  std::optional<LiveWatch> watch_;
  Background background_;
};

}  // namespace understudy
