// Watches, builds and reads the channel once, for all sessions.

#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/base/release.h"
#include "core/hub/outbox.h"
#include "shells/channel/follower.h"
#include "shells/process/fleet.h"
#include "shells/serve/shared_job.h"
#include "shells/watch/saved_files.h"

namespace understudy {

class NewCode {
 public:
  using What = Event::What;
  struct Audience {
    std::function<void(const What&)> tell_all;
    std::function<void(hub::SessionNumber session, const What&)> tell;
    ShellCommand::Relay relay;
  };

  NewCode(Loop& loop, const Reaper& reaper, const Secrets& secrets, std::string build,
          Audience audience);

  // Also for a rollover that an operator asks for, which must look afresh.
  void OnChanged() {
    builds_.OnChanged();
    readings_.OnChanged();
  }
  void RunBuild(hub::SessionNumber session) { builds_.Ask(session); }
  // Other sessions may still want a build that is not outdated.
  void SignalBuild(Signal signal) {
    if (builds_.is_outdated()) builder_.SignalBuild(signal);
  }
  // A session that `is_new` has nothing to fall back on, so it is spared a release that another has
  // rejected.
  void ReadChannel(hub::SessionNumber session, bool is_new);
  void OnRejected(const std::string& generation) {
    is_rejected_ |= offered_ && offered_->generation == generation;
  }
  void Forget(hub::SessionNumber session) {
    builds_.Forget(session);
    readings_.Forget(session);
  }
  SavedFiles& files() { return files_; }
  ChannelFollower& channel() { return channel_; }
  // Call before the loop waits.
  void Flush() { builder_.Flush(); }

 private:
  void OnEvent(const What& what);

  const Audience audience_;
  const EventSink sink_;
  SavedFiles files_;
  ChannelFollower channel_;
  Fleet builder_;
  SharedJob<hub::SessionNumber, event::BuildFinished> builds_;
  SharedJob<hub::SessionNumber, event::ChannelRead> readings_;
  std::optional<Release> offered_;  // By the channel.
  bool is_rejected_ = false;
  std::optional<Release> fallback_;  // The last before it that nobody rejected.
};

}  // namespace understudy
