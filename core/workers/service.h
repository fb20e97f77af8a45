// Whether the session has a worker to send calls to, and if not, what it waits for.
#pragma once

#include <optional>
#include <variant>

#include "core/base/ids.h"
#include "core/base/units.h"

namespace understudy {
namespace service {

// The first build, or the first reading of the channel, is under way.
struct Unstarted {};

struct Serving {
  WorkerId active;
};

// The active worker is lost, but its last answers and its unread input are not yet known.
struct AwaitingExit {
  WorkerId lost;
};

// A candidate is coming in.
struct Recovering {};

struct BackingOff {
  Instant until;
};

// There is no worker until a call, a change or an operator asks for one.
struct Stopped {
  bool gave_up;  // Otherwise it was idle.
};

}  // namespace service

using Service = std::variant<service::Unstarted, service::Serving, service::AwaitingExit,
                             service::Recovering, service::BackingOff, service::Stopped>;

}  // namespace understudy
