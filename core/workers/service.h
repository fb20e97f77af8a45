// Whether the session has a worker to send calls to, and if not, what it waits for.
#pragma once

#include <array>

#include "core/base/machine.h"
#include "core/base/units.h"

namespace understudy {

namespace service {

// The first build or reading of the channel is under way; or, under --lazy, not even that.
struct Unstarted {
  static constexpr std::string_view kName = "Unstarted";
};
struct Serving {
  static constexpr std::string_view kName = "Serving";
};
// The active worker is lost, but its last answers and its unread input are not yet known.
struct AwaitingExit {
  static constexpr std::string_view kName = "AwaitingExit";
};
// A candidate is coming in.
struct Recovering {
  static constexpr std::string_view kName = "Recovering";
};
struct BackingOff {
  static constexpr std::string_view kName = "BackingOff";
  Instant until;
  bool operator==(const BackingOff&) const = default;
};
// There is no worker until a call, a change or an operator asks for one.
struct Stopped {
  static constexpr std::string_view kName = "Stopped";
  bool gave_up;  // Otherwise it was idle, or the session is ending.

  void Carry(auto& field) { field("gave_up", gave_up); }
  bool operator==(const Stopped&) const = default;
};

inline constexpr std::array kMoves{
    kMove<Unstarted, Serving>,  kMove<Unstarted, Recovering>,    kMove<Serving, AwaitingExit>,
    kMove<Serving, Recovering>, kMove<AwaitingExit, Recovering>, kMove<AwaitingExit, BackingOff>,
    kMove<Recovering, Serving>, kMove<Recovering, BackingOff>,   kMove<BackingOff, Recovering>,
    kMove<Stopped, Recovering>, kMove<AnyPhase, Stopped>,
};

using Phases = Machine<kMoves, Unstarted, Serving, AwaitingExit, Recovering, BackingOff, Stopped>;

}  // namespace service

}  // namespace understudy
