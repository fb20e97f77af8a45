// A pause in all that we send to a remote server, which is down or has asked for one.

#pragma once

#include <algorithm>

#include "core/base/units.h"

namespace understudy {

class Holdoff {
 public:
  static constexpr Duration kLongestOwnWait = 2s;

  // Failures during one pause count as one.
  void Begin(Instant now, Duration at_least) {
    if (!until_) wait_ = std::clamp(2 * wait_, kFirstWait, kLongestOwnWait);
    until_ = std::max(until_.value_or(now + wait_), now + at_least);
  }
  void OnAnswered() { wait_ = {}; }
  void Expire(Instant now) {
    if (IsDue(until_, now)) until_.reset();
  }

  bool active() const { return until_.has_value(); }
  Deadline deadline() const { return until_; }

  void Carry(auto& field) {
    field("wait", wait_);
    field("until", until_);
  }

 private:
  static constexpr Duration kFirstWait = 100ms;

  Duration wait_{};
  Deadline until_;
};

}  // namespace understudy
