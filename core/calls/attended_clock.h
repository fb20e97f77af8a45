// Time that passes only while we read the workers. A worker that we have stopped listening to is
// not silent, so its silence is measured on this clock.
#pragma once

#include <optional>

#include "core/base/units.h"

namespace understudy {

class AttendedClock {
 public:
  using duration = Duration;
  using Time = std::chrono::time_point<AttendedClock, Duration>;

  Time At(Instant now) const { return Time(paused_at_.value_or(now).time_since_epoch() - missed_); }

  // When the session's clock reaches `time`; never, while this one is paused.
  Deadline ToDeadline(std::optional<Time> time) const {
    if (!time || paused_at_) return std::nullopt;
    return Instant(time->time_since_epoch() + missed_);
  }

  void SetPaused(bool paused, Instant now) {
    if (paused_at_) missed_ += now - *paused_at_;
    paused_at_ = paused ? Deadline(now) : std::nullopt;
  }

  bool paused() const { return paused_at_.has_value(); }

  void Carry(auto& field) { field("missed", missed_); }
  bool operator==(const AttendedClock&) const = default;

 private:
  std::optional<Instant> paused_at_;
  Duration missed_{};
};

using AttendedTime = AttendedClock::Time;

}  // namespace understudy
