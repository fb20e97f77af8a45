// Which release a new session starts on. It has nothing to fall back on, so it is spared one that
// another session has rejected.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/base/release.h"

namespace understudy::hub {

class OfferedReleases {
 public:
  void OnOffered(const Release& release) {
    if (offered_ && offered_->generation == release.generation) return;
    if (!std::exchange(is_rejected_, false)) fallback_ = offered_;
    offered_ = release;
  }
  void OnRejected(const std::string& generation) {
    is_rejected_ |= offered_ && offered_->generation == generation;
  }

  // Empty if the one that the channel names will do.
  std::optional<Release> Substitute() const {
    return is_rejected_ && fallback_ && !WhyCannotFollow(offered_.value(), *fallback_)
               ? fallback_
               : std::nullopt;
  }

 private:
  std::optional<Release> offered_;
  bool is_rejected_ = false;
  std::optional<Release> fallback_;  // The last before it that nobody rejected.
};

}  // namespace understudy::hub
