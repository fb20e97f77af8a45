// One process tree running the server, and all that we know of it.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <variant>

#include "core/base/text.h"
#include "core/mcp/listing.h"
#include "core/rollover/generations.h"
#include "core/workers/candidate.h"
#include "core/workers/exposure.h"
#include "core/workers/hang_watch.h"
#include "core/workers/private_requests.h"
#include "core/workers/process.h"

namespace understudy {

struct Worker {
  // The session lives in it. It stays so, once lost, until its last answers are read.
  struct Active {
    bool forced_out = false;
  };
  // Replaced, but still finishing calls that only read.
  struct Retiring {};
  // Told to stop. Its end is no loss.
  struct Dismissed {};
  using Role = std::variant<Candidate, Active, Retiring, Dismissed>;

  Worker(WorkerId id, Generation generation, Role role, Instant now, StopTimes stop_times)
      : id(id),
        generation(std::move(generation)),
        role(std::move(role)),
        started_at(now),
        process(id, stop_times) {}

  Candidate* candidate() { return std::get_if<Candidate>(&role); }
  const Candidate* candidate() const { return std::get_if<Candidate>(&role); }
  const Candidate::Restoring* restoring() const {
    return candidate() ? std::get_if<Candidate::Restoring>(&candidate()->stage) : nullptr;
  }
  Candidate::Restoring* restoring() {
    return candidate() ? std::get_if<Candidate::Restoring>(&candidate()->stage) : nullptr;
  }
  bool active() const { return std::holds_alternative<Active>(role); }
  // How much of its input it may have read.
  ByteCount read() const { return sent - std::min(sent, unread); }
  std::string label() const { return Cat("worker ", NumberOf(id)); }

  WorkerId id;
  Generation generation;
  Role role;
  Instant started_at;
  Process process;

  // Its stdin.
  ByteCount sent;
  ByteCount backlog;
  ByteCount unread;  // At the last look, if it is observed.
  std::optional<AttendedTime> stalled_since;

  // Its stdout and stderr.
  bool paused = false;
  bool observed = false;
  OutputTail output;

  // What it may quote on its stdout, as a server that logs its input does.
  std::deque<Frame> recent_callback_answers;

  // Its last words for listens, which we pass on if it turns out not to be dying.
  struct ListenEnd {
    RequestId listen;
    SharedText line;
    Instant due;
  };
  std::deque<ListenEnd> listen_ends;

  // Requests of ours to which it may have put the answer behind other text, and when to give up.
  struct Garbled {
    Frame stand_in;  // The error that is then taken for the answer.
    Instant due;
  };
  std::deque<Garbled> garbled;

  // Its copy of the server's data.
  Exposure exposure;
  bool loaded = false;    // It has answered something, so it is past its start.
  bool served = false;    // It is or was the active worker.
  bool outdated = false;  // Another worker may have changed the data since this one read it.

  size_t running_calls = 0;
  bool answered_a_call = false;
  HangWatch cancelled;
  PrivateRequests asked;
  Method probe = Method::kPing;  // The cheapest request that it is known to answer.

  Listing tools{Method::kToolsList};
  Listing prompts{Method::kPromptsList};
  bool asked_to_discover = false;
  std::optional<Frame> discovery;
};

}  // namespace understudy
