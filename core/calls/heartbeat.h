// When the calls that wait through our doing are next shown to be alive.
#pragma once

#include "core/base/units.h"

namespace understudy {

class Heartbeat {
 public:
  void Start(Instant now) { KeepEarliest(due_, Deadline(now + kInterval)); }
  // Returns whether a beat is due. It is the last, unless Start() follows.
  bool TakeBeat(Instant now) {
    if (!IsDue(due_, now)) return false;
    due_.reset();
    return true;
  }
  Deadline deadline() const { return due_; }

  void Carry(auto& field) { field("due", due_); }

 private:
  static constexpr Duration kInterval = 4s;  // Five are promised, and timers are late.

  Deadline due_;
};

}  // namespace understudy
