// The inside of a State: the owners, side by side. The procedures in this folder coordinate them.
//
// An owner's fields are private, and its methods check the moves that they are asked to make. What
// must hold between owners is checked here.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/action.h"
#include "core/calls/attended_clock.h"
#include "core/calls/counters.h"
#include "core/calls/in_flight.h"
#include "core/calls/open_work.h"
#include "core/calls/queue.h"
#include "core/calls/safety.h"
#include "core/calls/turns.h"
#include "core/restore/checkpoints.h"
#include "core/restore/loss_guard.h"
#include "core/restore/restore_log.h"
#include "core/restore/setups.h"
#include "core/rollover/generations.h"
#include "core/rollover/loop_guard.h"
#include "core/rollover/rollover.h"
#include "core/rollover/upgrade.h"
#include "core/session/batches.h"
#include "core/session/callbacks.h"
#include "core/session/closing.h"
#include "core/session/pending_notices.h"
#include "core/session/published_catalogs.h"
#include "core/session/session.h"
#include "core/session/stand_in.h"
#include "core/settings.h"
#include "core/workers/failure_reports.h"
#include "core/workers/process.h"
#include "core/workers/waits.h"
#include "core/workers/worker_pool.h"

namespace understudy {

struct Owners {
  // core/session
  Session session;
  Closing closing;
  Batches batches;
  Callbacks callbacks;
  Cursors cursors;
  PublishedCatalogs published;
  PendingNotices notices;
  Announcements announcements;
  Snapshots snapshots;
  StandIn stand_in;
  Lockout lockout;

  // core/calls
  CallQueue queue;
  InFlight in_flight;
  Inquiry inquiry;
  OpenWork open_work;
  FinishedTasks finished_tasks;
  AgentCalls agent_calls;
  AttendedClock attended;
  Heartbeat heartbeat;
  Turns turns;
  Counters counters;

  // core/workers
  WorkerPool workers;
  SpareSchedule spares;
  Holdoff holdoff;
  RenewalSchedule renewals;
  OnStopRuns on_stop;
  StartAllowance start_allowance;
  FailureReports failures;

  // core/rollover
  Rollover rollover;
  Generations generations;
  Probation probation;
  LoopGuard loop_guard;
  BuildWatch build_watch;
  Upgrade upgrade;

  // core/restore
  RestoreLog restore_log;
  PinnedState pinned;
  Checkpoints checkpoints;
  Setups setups;
  LossGuard guard;
  UnjudgedCalls unjudged;

  bool operator==(const Owners&) const = default;
};

class Engine : public Owners {
 public:
  explicit Engine(Settings settings) : settings(std::move(settings)) {}

  // The time of the latest event. It never runs backwards.
  Instant now() const { return now_; }
  void AdvanceTo(Instant time) { now_ = std::max(now_, time); }

  // Whether `worker` is the candidate that the rollover under way started.
  bool IsRolloverCandidate(const Worker& worker) const;
  // Whether the client waits for an answer under this id, or holds a listen open under it.
  bool IsClientId(const RequestId& id) const;
  bool has_agent_tools() const { return settings.agent_tools || stand_in.rescued(); }
  Safety SafetyOf(const Frame& request, const Worker& worker) const {
    return {request, worker.tools, settings.overrides};
  }

  // By its contract now, or by the one that it was sent under.
  bool MayBeWriting(const RunningCall& running) const;

  bool IsFreelyRepeatable(const RunningCall& running) const;
  // Whether no listing vouches any longer for the contract that it was sent under.
  bool HasExpiredContract(const RunningCall& running) const {
    return running.sent.outlived_listing &&
           !workers.at(running.worker).tools.WasFreshAt(*running.sent.outlived_listing);
  }

  Timeout time_to_start() const { return start_allowance.Given(settings.startup_timeout); }

  // Rises with every move of a machine, and every call that enters or leaves the queue.
  uint64_t moves() const;
  // Between steps.
  void CheckInvariants() const;

  // All that a session at rest needs to go on in another program. See core/hand_over.h.
  void Carry(auto& field) {
    field("now", now_);
    field("session", session);
    field("batches", batches);
    field("callbacks", callbacks);
    field("cursors", cursors);
    field("published", published);
    field("notices", notices);
    field("announcements", announcements);
    field("snapshots", snapshots);
    field("stand_in", stand_in);
    field("lockout", lockout);
    field("queue", queue);
    field("in_flight", in_flight);
    field("open_work", open_work);
    field("finished_tasks", finished_tasks);
    field("attended", attended);
    field("heartbeat", heartbeat);
    field("turns", turns);
    field("counters", counters);
    field("spares", spares);
    field("holdoff", holdoff);
    field("renewals", renewals);
    field("start_allowance", start_allowance);
    field("failures", failures);
    field("rollover", rollover);
    field("generations", generations);
    field("probation", probation);
    field("loop_guard", loop_guard);
    field("build_watch", build_watch);
    field("restore_log", restore_log);
    field("pinned", pinned);
    field("checkpoints", checkpoints);
    field("setups", setups);
    field("guard", guard);
    field("unjudged", unjudged);
    workers.Carry(field, settings.stop_times());
  }

  const Settings settings;

 private:
  Instant now_{};
};

// One step under way: the engine that it changes, and the actions that it has asked for so far.
struct StepContext {
  StepContext(Engine& engine, std::vector<Action>& actions)
      : engine(engine), settings(engine.settings), now(engine.now()), actions(actions) {}

  AttendedTime attended_now() const { return engine.attended.At(now); }

  // Rises whenever anything moves, or an action is asked for.
  uint64_t moves() const { return engine.moves() + actions.size(); }

  void SendToClient(SharedText line) {
    actions.emplace_back(action::SendToClient{std::move(line)});
  }

  // Every line for a worker goes through here, so that its count of bytes sent stays true.
  void SendToWorker(Worker& worker, SharedText line);

  void NotifyWorker(Worker& worker, SharedText notification);

  // The same for a notification that nobody waits on, which is dropped if the worker is too far
  // behind.
  void OfferToWorker(Worker& worker, SharedText line);

  // Returns the id, as JSON, for a private request to `worker`.
  std::string OpenPrivateRequest(Worker& worker, Purpose purpose);
  void Ask(Worker& worker, Purpose purpose, Method method, std::string_view params);

  // To whoever holds its ticket: a shell, or a call of understudy_reload.
  void Report(action::RolloverOutcome outcome);

  void Log(Occurrence occurrence, std::string message);
  void Log(Occurrence occurrence, const Worker& worker, std::string_view what);

  Engine& engine;
  const Settings& settings;
  const Instant now;
  std::vector<Action>& actions;
};

}  // namespace understudy
