// All that the core knows: the inside of a State. It holds the small machines and tables, and
// decides nothing itself.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/calls/agent_call.h"
#include "core/calls/counters.h"
#include "core/calls/in_flight.h"
#include "core/calls/open_work.h"
#include "core/calls/queue.h"
#include "core/calls/safety.h"
#include "core/restore/memory.h"
#include "core/rollover/loop_guard.h"
#include "core/rollover/rollover.h"
#include "core/session/batches.h"
#include "core/session/callbacks.h"
#include "core/session/cursors.h"
#include "core/session/session.h"
#include "core/settings.h"
#include "core/workers/backoff.h"
#include "core/workers/service.h"
#include "core/workers/worker.h"

namespace understudy {

// What the latest active worker offered. It outlives the worker, to be compared with the next.
struct PublishedCatalogs {
  Generation generation;
  SharedCatalog tools;
  SharedCatalog prompts;
  std::optional<Frame> discovery;
};

// The session is ending. Its handshake may still go on, so this stands beside the session's phase.
struct Closing {
  // Calls that wait are still passed on.
  struct Delivering {
    Instant until;
  };
  struct StoppingWorkers {};
  struct Exited {};

  std::variant<Delivering, StoppingWorkers, Exited> phase;
  int exit_status = 0;
};

// What went wrong with a worker or a build, and the end of what it printed.
struct FailureReport {
  std::string what;
  std::string output;
};

struct Engine {
  // The worker that gets new calls, if there is one.
  Worker* active();
  const Worker* active() const;

  // The candidate for a recovery or rollover, and the warm spare. There is at most one of each.
  Worker* successor() { return FindCandidate(/*spare=*/false); }
  Worker* spare() { return FindCandidate(/*spare=*/true); }

  Worker* Find(WorkerId id);

  // Whether `worker` is the candidate that the rollover in progress started.
  bool IsRolloverCandidate(const Worker& worker) const;

  // Whether the client waits for an answer under this id, or holds a listen open under it.
  bool IsClientId(const RequestId& id) const;

  Safety SafetyOf(const Frame& request, const Worker& worker) const {
    return {request, worker.tools, settings.overrides};
  }

  Settings settings;
  Instant now{};
  AttendedClock attended;

  Session session;
  Service service;
  std::optional<Rollover> rollover;
  std::optional<Closing> closing;

  CallQueue queue;
  InFlight in_flight;
  Callbacks callbacks;
  Batches batches;
  std::vector<AgentCall> agent_calls;
  Arrival last_arrival{};
  Instant last_activity{};

  SessionMemory memory;
  OpenWork open_work;
  Cursors cursors;
  PublishedCatalogs published;
  bool asks_for_roots = false;  // The server does, unprompted, when it starts.
  bool roots_changed = false;
  std::optional<std::string> untold_crash;  // How the worker ended.
  std::optional<std::string> untold_loop;   // The file whose changes are now ignored.

  std::map<WorkerId, Worker> workers;
  WorkerId last_worker{};
  Generations generations;
  Backoff backoff;
  Backoff spare_backoff;
  Deadline next_spare_at;
  bool spare_renounced = false;  // The server turned out to take undeclared writes.
  LoopGuard loop_guard;
  std::string last_refusal;  // Of the channel, so that it is logged once.

  std::optional<FailureReport> mishap;        // Why there is no worker, while there is none.
  std::optional<FailureReport> last_failure;  // Of any worker or build.
  std::string last_exit;
  Counters counters;

 private:
  Worker* FindCandidate(bool spare);
};

}  // namespace understudy
