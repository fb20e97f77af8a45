// Merges a burst of a worker's list_changed notifications. A client lists again for each one.

#pragma once

#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "core/base/units.h"
#include "core/wire/frame.h"

namespace understudy {

class Announcements {
 public:
  // Returns whether it goes to the client now, as the first of a burst does. Otherwise it is held,
  // in the place of any like it.
  bool Admit(const Frame& notification, Instant now) {
    if (now >= quiet_until_ && held_ == 0) {
      quiet_until_ = now + kBurst;
      latest_.clear();
    }
    const auto [place, is_first] =
        latest_.try_emplace({notification->method, RequestId(notification->subscription)});
    if (is_first) return true;
    if (!std::exchange(place->second, notification)) ++held_;
    return false;
  }

  // Those that are held, whether or not they are due.
  std::vector<Frame> Take(Instant now) {
    std::vector<Frame> due;
    if (std::exchange(held_, 0) == 0) return due;
    quiet_until_ = now + kBurst;
    for (auto& [kind, held] : latest_) {
      if (held) due.push_back(*std::exchange(held, std::nullopt));
    }
    return due;
  }

  Deadline deadline() const { return held_ > 0 ? Deadline(quiet_until_) : std::nullopt; }

  void Carry(auto& field) {
    field("latest", latest_);
    field("held", held_);
    field("quiet_until", quiet_until_);
  }

 private:
  static constexpr Duration kBurst = 100ms;

  // By the list, and the listen that it is for.
  std::map<std::pair<Method, RequestId>, std::optional<Frame>> latest_;
  size_t held_ = 0;
  Instant quiet_until_{};
};

}  // namespace understudy
