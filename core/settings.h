// What the core needs to know of the configuration, checked and in its own types. The defaults
// here are the product's defaults.
#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <vector>

#include "core/base/patterns.h"
#include "core/base/stop_plan.h"
#include "core/base/units.h"

namespace understudy {

// Contracts given by options, which overrule what the server declares. Tools are named by globs.
struct ContractOverrides {
  struct Journal {
    std::string tool;
    std::string pointer;  // To the key in the request; empty for one key per tool.
  };

  std::vector<std::string> replay;
  std::vector<std::string> no_replay;
  std::vector<Journal> journal;
  std::vector<std::string> pin;
  std::vector<std::string> no_setup;
};

// How the failures that understudy reports are spelled.
struct FailureStyle {
  bool always_errors = false;  // Even for tools/call, which otherwise gets an isError result.
  int not_started_code = -31000;
  int unknown_code = -31001;
  int repeated_id_code = -32600;
};

// Some waits must end even if the user has turned these limits off. They then use the default.
inline constexpr Duration kDefaultStartupTimeout = 30s;
inline constexpr Duration kDefaultCancelGrace = 10s;
inline constexpr Duration kDefaultHangTimeout = 2min;
inline constexpr Duration kDefaultDrainTimeout = 5s;

struct Settings {
  ContractOverrides overrides;
  FailureStyle failures;
  int max_replays = 1;

  Timeout request_timeout;
  Timeout startup_timeout = kDefaultStartupTimeout;
  Timeout cancel_grace = kDefaultCancelGrace;
  Timeout hang_timeout = kDefaultHangTimeout;
  Timeout write_timeout;
  Timeout drain_timeout = kDefaultDrainTimeout;
  Timeout idle_stop;
  Duration stop_grace = 10s;
  Duration debounce = 50ms;

  size_t max_in_flight = 1024;
  size_t max_queue = 1024;
  ByteCount max_frame = Mebibytes(64);
  ByteCount max_retained = Mebibytes(256);

  bool notices = true;
  bool forward_stderr = true;

  // A cancelled call keeps its slot until the worker says that it has ended, and condemns the
  // worker, with no probe, if that takes longer than the cancel grace.
  bool strict_cancellation = false;

  bool watches = false;
  bool builds = false;
  bool follows_channel = false;
  bool exclusive = false;
  bool stateless =
      false;  // The server keeps nothing in memory that matters, so copies may overlap.
  bool container = false;  // The server is out of our signals' reach.
  bool remote = false;     // A worker is a session with a server at a URL.
  bool confines = true;    // The shell can keep a trial copy from writing.
  bool standby = false;
  bool agent_tools = false;
  bool private_output = false;
  // Its client is a hub of many. That tells each of a restart, and guards the calls that come
  // later.
  bool shared = false;
  bool share = false;      // The operator wants one worker for all clients.
  bool turns = false;      // The shell can make its writes take turns with other sessions'.
  bool remembers = false;  // The shell has a place for snapshots.
  bool lazy = false;

  Patterns restart_on;
  std::optional<ByteCount> max_memory;
  bool runs_on_stop = false;

  StopTimes stop_times() const { return {stop_grace, hang_timeout.value_or(kDefaultHangTimeout)}; }
  Duration on_stop_timeout() const { return std::max<Duration>(stop_grace, 1s); }

  // Somebody is at work on the server's code, and wants the model to hear what is wrong with it.
  bool develops() const { return agent_tools || (watches && notices); }

  // Whether copies of the server must be kept from each other's data.
  bool needs_one_writer() const { return !stateless && !remote; }
  bool takes_turns() const { return turns && needs_one_writer(); }
  // Whether two copies of the server may ever run side by side.
  bool allows_copies() const { return !exclusive && (stateless || !container); }
};

}  // namespace understudy
