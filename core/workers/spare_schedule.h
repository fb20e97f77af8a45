// When the next spare may start.
#pragma once

#include <utility>

#include "core/workers/backoff.h"

namespace understudy {

class SpareSchedule {
 public:
  void OnLoss(bool was_healthy, Instant now) { not_before_ = now + backoff_.OnLoss(was_healthy); }
  // The failures of old code say nothing of the new.
  void OnNewCode() {
    backoff_ = {};
    not_before_ = {};
  }
  // No spare is safe for this server. Returns whether that is news.
  bool Renounce() { return !std::exchange(renounced_, true); }

  Instant not_before() const { return not_before_; }
  bool renounced() const { return renounced_; }

  void Carry(auto& field) {
    field("backoff", backoff_);
    field("not_before", not_before_);
    field("renounced", renounced_);
  }

 private:
  Backoff backoff_;
  Instant not_before_{};
  bool renounced_ = false;
};

}  // namespace understudy
