// How long to wait before the next worker, and when to stop trying.
#pragma once

#include "core/base/units.h"

namespace understudy {

class Backoff {
 public:
  // A worker has proved healthy if it answered a call, or lived this long.
  static constexpr Duration kHealthyAge = 10s;

  // Returns the wait before the next start: none at first, then 100 ms, doubling up to a minute.
  Duration OnLoss(bool was_healthy);

  // Five workers in a row may fail. An opening gets eight, and so six seconds for a port that the
  // last session's server still holds. A remote server is tried for as long as somebody waits.
  enum class Patience { kUsual, kOpening, kForListeners, kForCalls };
  bool exhausted(Patience patience) const;
  int failures() const { return failures_; }

  void Carry(auto& field) {
    field("failures", failures_);
    field("next_wait", next_wait_);
  }

 private:
  int failures_ = 0;
  Duration next_wait_{};
};

}  // namespace understudy
