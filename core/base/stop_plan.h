// The steps of stopping a worker in order, so that it has the time to save what it holds.
//
//   To replace it:         close stdin; SIGTERM 2 s later; SIGKILL after the rest of the grace.
//   At the end of input:   close stdin; SIGTERM after the grace; SIGKILL 2 s later.
//   On a client's signal:  pass it on; close stdin after half the grace; SIGKILL after the grace.
//
// While the tree writes files it is saving, and neither SIGTERM nor SIGKILL of ours is due.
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

  // A save that a timer has put off may begin this long after the write that it is for.
  Duration save_delay() const { return std::min<Duration>(5s, grace / 2); }

  Duration grace;
  Duration longest_write;  // A running write, or a save, is waited for no longer.
  bool operator==(const StopTimes&) const = default;
};

class StopPlan {
 public:
  static constexpr Duration kLongestAwaitedSave = 30s;
  enum class Cause { kReplacement, kEndOfInput, kSignal };

  // What stands in the way, as of now.
  struct Obstacles {
    bool copy_loads = false;  // No step may be taken: a save would collide with that load.
    bool writing = false;     // The grace does not begin.
    bool awaited = false;     // A call waits for its end, so a save gets less time.
    Instant busy_until{};     // Our own SIGTERM comes no sooner.
  };

  struct CloseInput {};
  using Move = std::variant<CloseInput, Signal>;

  StopPlan(Cause cause, StopTimes times) : cause_(cause), times_(times) {}

  // Each kind of signal is passed on once.
  void Pass(Signal signal);
  // Returns true the first time that this has put off a signal.
  bool OnWroteFile(Instant now);
  // Its children may only now have seen their input end, so they get the same time afresh.
  void OnFirstProcessExited(Instant now);

  // The moves that need no deadline. The signals among them are the client's.
  std::vector<Move> Proceed(Obstacles obstacles, Instant now);
  // Requires that deadline() has come.
  Move TakeDueMove(Instant now);

  Deadline deadline() const;
  bool operator==(const StopPlan&) const = default;

 private:
  Instant NextSignalIfQuiet() const;
  Instant GraceFrom() const;

  Cause cause_;
  StopTimes times_;
  std::optional<Instant> began_at_;
  Instant grace_from_{};
  Instant wrote_at_{};
  Instant busy_until_{};
  std::optional<Instant> awaited_since_;
  bool writing_ = false;
  bool put_off_ = false;
  bool signalled_ = false;  // By the client.
  bool input_closed_ = false;
  std::optional<Instant> terminated_at_;  // By a SIGTERM of our own.
  std::vector<Signal> signals_;           // The client's.
  size_t signals_passed_ = 0;
};

}  // namespace understudy
