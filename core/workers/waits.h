// Waits that grow while something keeps failing.
#pragma once

#include <algorithm>
#include <utility>

#include "core/base/doubling.h"
#include "core/base/units.h"

namespace understudy {

// How long to wait before the next worker, and when to stop trying.
class Backoff {
 public:
  // A worker has proved healthy if it answered a call, or lived this long.
  static constexpr Duration kHealthyAge = 10s;

  // Returns the wait before the next start: none at first.
  Duration OnLoss(bool was_healthy) {
    ++failures_;
    if (was_healthy) *this = {};
    return std::exchange(next_wait_, kWaits.After(next_wait_));
  }

  // An opening gets more tries, and so six seconds for a port that the last session's server still
  // holds. A remote server is tried for as long as somebody waits.
  enum class Patience { kUsual, kOpening, kForListeners, kForCalls };
  bool exhausted(Patience patience) const {
    return (patience == Patience::kUsual && failures_ >= kMaxFailures) ||
           (patience == Patience::kOpening && failures_ >= kMaxFailuresToOpen);
  }
  int failures() const { return failures_; }

  void Carry(auto& field) {
    field("failures", failures_);
    field("next_wait", next_wait_);
  }
  bool operator==(const Backoff&) const = default;

 private:
  static constexpr Doubling kWaits{100ms, 1min};
  static constexpr int kMaxFailures = 5;
  static constexpr int kMaxFailuresToOpen = 8;

  int failures_ = 0;
  Duration next_wait_{};
};

// A pause in all that we send to a remote server, which is down or has asked for one.
class Holdoff {
 public:
  static constexpr Doubling kOwnWaits{100ms, 2s};

  // Failures during one pause count as one.
  void Begin(Instant now, Duration at_least) {
    if (!until_) wait_ = kOwnWaits.After(wait_);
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
  bool operator==(const Holdoff&) const = default;

 private:
  Duration wait_{};
  Deadline until_;
};

// When the next spare may start.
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
  bool operator==(const SpareSchedule&) const = default;

 private:
  Backoff backoff_;
  Instant not_before_{};
  bool renounced_ = false;
};

// When the next unhealthy worker may be replaced. Replacing may not help, so each wait is longer
// than the last, and nothing is tried twice for a client that has stopped calling.
class RenewalSchedule {
 public:
  // Returns whether it is the first since the last renewal.
  bool OnCall() { return !std::exchange(in_demand_, true); }
  Deadline due() const { return in_demand_ ? not_before_ : Deadline(); }

  void OnBegun(Instant now) {
    if (now > not_before_ + kWaits.longest) wait_ = {};
    wait_ = kWaits.After(wait_);
    in_demand_ = false;
    not_before_ = now + wait_;
  }

  void Carry(auto& field) {
    field("in_demand", in_demand_);
    field("wait", wait_);
    field("not_before", not_before_);
  }
  bool operator==(const RenewalSchedule&) const = default;

 private:
  static constexpr Doubling kWaits{1s, 5min};

  bool in_demand_ = true;
  Duration wait_{};
  Instant not_before_{};
};

// How long a new worker may take. A start that ran out of time gets twice as long the next time, so
// that a slow one, such as a download, is not begun again for ever.
class StartAllowance {
 public:
  Timeout Given(Timeout usual) const { return usual ? Timeout(*usual * factor_) : std::nullopt; }

  void OnTimedOut() { factor_ = std::min(2 * factor_, kLargestFactor); }
  void OnStarted(Duration taken, Timeout usual) {
    if (taken < usual) factor_ = 1;
  }

  void Carry(auto& field) { field("factor", factor_); }
  bool operator==(const StartAllowance&) const = default;

 private:
  static constexpr int kLargestFactor = 64;

  int factor_ = 1;
};

}  // namespace understudy
