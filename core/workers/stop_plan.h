// The steps of stopping a worker in order, so that it has the time to save what it holds.
//
//   To replace it:         close stdin; SIGTERM once it has written no file for 2 s, or after the
//                          grace; SIGKILL after the rest of a grace.
//   At the end of input:   close stdin; SIGTERM after the grace; SIGKILL 2 s later.
//   On a client's signal:  pass it on; close stdin after half the grace; SIGKILL after the grace.
#pragma once

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/signal.h"
#include "core/base/units.h"

namespace understudy {

struct StopTimes {
  // The 2 s above, which a short grace shortens.
  Duration patience() const { return std::min<Duration>(2s, grace / 2); }

  Duration grace;
  Duration longest_write;  // That may put off the grace.
};

class StopPlan {
 public:
  enum class Cause { kReplacement, kEndOfInput, kSignal };

  // What stands in the way, as of now.
  struct Obstacles {
    bool copy_loads = false;  // No step may be taken: a save would collide with that load.
    bool writing = false;     // The grace does not begin.
  };

  struct CloseInput {};
  using Move = std::variant<CloseInput, Signal>;

  StopPlan(Cause cause, StopTimes times) : cause_(cause), times_(times) {}

  // Each kind of signal is passed on once.
  void Pass(Signal signal);
  void OnWroteFile(Instant now) { wrote_at_ = now; }

  // The moves that need no deadline. The signals among them are the client's.
  std::vector<Move> Proceed(Obstacles obstacles, Instant now);
  // Requires that deadline() has come.
  Move TakeDueMove(Instant now);

  Deadline deadline() const;

 private:
  Cause cause_;
  StopTimes times_;
  std::optional<Instant> began_at_;
  Instant grace_from_{};
  Instant wrote_at_{};
  bool writing_ = false;
  bool input_closed_ = false;
  std::optional<Instant> terminated_at_;  // By a SIGTERM of our own.
  std::vector<Signal> signals_;           // The client's.
  size_t signals_passed_ = 0;
};

}  // namespace understudy
