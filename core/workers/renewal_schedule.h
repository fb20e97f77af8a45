// When the next unhealthy worker may be replaced. Replacing may not help, so each wait is longer
// than the last, and nothing is tried twice for a client that has stopped calling.
#pragma once

#include <algorithm>
#include <utility>

#include "core/base/units.h"

namespace understudy {

class RenewalSchedule {
 public:
  // Returns whether it is the first since the last renewal.
  bool OnCall() { return !std::exchange(in_demand_, true); }
  Deadline due() const { return in_demand_ ? not_before_ : Deadline(); }

  void OnBegun(Instant now) {
    if (now > not_before_ + kLongestWait) wait_ = {};
    wait_ = std::clamp(2 * wait_, kFirstWait, kLongestWait);
    in_demand_ = false;
    not_before_ = now + wait_;
  }

  void Carry(auto& field) {
    field("in_demand", in_demand_);
    field("wait", wait_);
    field("not_before", not_before_);
  }

 private:
  static constexpr Duration kFirstWait = 1s;
  static constexpr Duration kLongestWait = 5min;

  bool in_demand_ = true;
  Duration wait_{};
  Instant not_before_{};
};

}  // namespace understudy
