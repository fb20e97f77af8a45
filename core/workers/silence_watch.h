// How long a worker that has calls has printed nothing. It finds a hang that the client has not
// noticed; HangWatch takes over once a call is cancelled.
#pragma once

#include <optional>

#include "core/calls/attended_clock.h"
#include "core/settings.h"

namespace understudy {

class SilenceWatch {
 public:
  void Restart(AttendedTime now) {
    since_ = now;
    probing_ = false;
  }
  void OnProbed(AttendedTime now) {
    since_ = now;
    probing_ = true;
  }
  bool probing() const { return probing_; }

  // When to probe it, or when the probe has gone unanswered.
  std::optional<AttendedTime> deadline(const Settings& settings) const {
    if (!settings.cancel_grace) return std::nullopt;
    return After(since_, probing_ ? settings.cancel_grace : settings.hang_timeout);
  }

  void Carry(auto& field) {
    field("since", since_);
    field("probing", probing_);
  }

 private:
  AttendedTime since_{};
  bool probing_ = false;
};

}  // namespace understudy
