#include "core/step.h"

#include <algorithm>

#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/checkpoints.h"
#include "core/engine/recovery/doubts.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/recovery/on_stop.h"
#include "core/engine/recovery/service.h"
#include "core/engine/recovery/timeouts.h"
#include "core/engine/rollover/health.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/tasks.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/rollover/upgrades.h"
#include "core/engine/routing/agent_tools.h"
#include "core/engine/routing/client_input.h"
#include "core/engine/routing/closing.h"
#include "core/engine/routing/dispatch.h"
#include "core/engine/routing/failed_requests.h"
#include "core/engine/routing/listens.h"
#include "core/engine/routing/lost_answers.h"
#include "core/engine/routing/progress.h"
#include "core/engine/routing/responses.h"
#include "core/engine/routing/worker_output.h"
#include "core/engine/snapshots.h"
#include "core/engine/stand_in.h"
#include "core/engine/turns.h"
#include "core/hand_over.h"
#include "proto/hand_over.pb.h"

namespace understudy {
namespace {

// Records what an event says, and does what only that event can cause.
class Router {
 public:
  explicit Router(StepContext& step) : step_(step) {}

  void operator()(event::Started) { OnStarted(step_); }
  void operator()(const event::ClientLine& input) { OnClientLine(step_, input.line); }
  void operator()(event::ClientInputEnded) { OnClientInputEnded(step_); }
  void operator()(event::SessionResumed) { OnSessionResumed(step_); }
  void operator()(event::SignedIn) { OnSignedIn(step_); }
  void operator()(event::TurnGranted) {
    if (step_.engine.turns.asked()) step_.engine.turns.OnGranted(step_.now);
  }
  void operator()(event::RivalWrote rival) { step_.engine.turns.OnRival(rival.is_news); }
  void operator()(event::ParentEnded) { OnParentEnded(step_); }
  void operator()(const event::OnStopFinished& finished) { FinishOnStop(step_, finished); }
  void operator()(event::ClientBackpressure pressure) {
    step_.engine.attended.SetPaused(pressure.blocked, step_.now);
  }
  void operator()(const event::ShutdownRequested& request) { OnShutdownRequested(step_, request); }
  void operator()(const event::FileChanged& change) { OnFileChanged(step_, change); }
  void operator()(const event::BuildFinished& build) { OnBuildFinished(step_, build); }
  void operator()(event::ChannelChanged) { OnChannelChanged(step_); }
  void operator()(const event::ChannelRead& read) { OnChannelRead(step_, read); }
  void operator()(const event::SnapshotLoaded& loaded) { OnSnapshotLoaded(step_, loaded); }
  void operator()(const event::RolloverRequested& request) { OnRolloverRequested(step_, request); }

  void operator()(event::UpgradeRequested) { OnUpgradeRequested(step_); }
  void operator()(const event::UpgradeFailed& failed) { OnUpgradeFailed(step_, failed.reason); }
  void operator()(const event::HandedOver& handed) { OnHandedOver(step_, handed.version); }

  void operator()(event::Tick) {
    step_.engine.open_work.Expire(step_.now);
    ExpireLostAnswers(step_);
    ExpireStops(step_);
    ExpireOnStop(step_);
    if (Worker* active = step_.engine.workers.active()) {
      active->tools.OnTick(step_.now);
      active->prompts.OnTick(step_.now);
    }
    ExpireTimeouts(step_);
    ExpireCheckpoint(step_);
    ExpireQueue(step_);
    PassOnListenEnds(step_);
    if (IsDue(step_.engine.announcements.deadline(), step_.now)) PassOnAnnouncements(step_);
    KeepCallsAlive(step_);
  }

  template <typename WorkerEvent>
  requires requires(WorkerEvent event) { event.worker; }
  void operator()(const WorkerEvent& event) {
    if (Worker* worker = step_.engine.workers.Find(event.worker)) On(*worker, event);
  }

 private:
  void On(Worker& worker, const event::WorkerSpawned& spawned) {
    OnSpawned(step_, worker, spawned.pid);
  }
  void On(Worker& worker, const event::SpawnFailed& failed) {
    OnSpawnFailed(step_, worker, failed.reason);
  }
  void On(Worker& worker, const event::WorkerLine& output) { OnWorkerLine(step_, worker, output); }
  void On(Worker& worker, const event::WorkerStderr& output) {
    OnWorkerStderr(step_, worker, output.lines, output.unmasked);
  }
  void On(Worker& worker, const event::WorkerBacklog& backlog) {
    OnBacklog(step_, worker, backlog.unwritten);
  }
  void On(Worker& worker, const event::WorkerObserved& observed) {
    OnObserved(step_, worker, observed);
  }
  void On(Worker& worker, const event::WorkerMeasured& measured) {
    OnMeasured(step_, worker, measured.memory);
  }
  void On(Worker& worker, const event::DiskWritesCounted& counted) {
    step_.engine.turns.OnCounted(worker.id, counted.written);
  }
  void On(Worker& worker, const event::RequestFailed& failed) {
    OnRequestFailed(step_, worker, failed);
  }
  void On(Worker& worker, const event::WorkerGone& gone) { OnGone(step_, worker, gone.unread); }

  void On(Worker& worker, event::WorkerInputBroken) {
    worker.process.OnInputBroken();
    OnPipeClosed(step_, worker);
  }
  void On(Worker& worker, event::WorkerOutputEnded) {
    worker.process.OnOutputEnded(step_.now, step_.actions);
    OnPipeClosed(step_, worker);
  }
  void On(Worker& worker, const event::WorkerExited& exit) { OnExited(step_, worker, exit); }

  StepContext& step_;
};

// One worker serves, and nothing waits or is changing: how most calls find the session.
bool IsSteady(const Engine& engine) {
  return engine.workers.in<service::Serving>() && engine.workers.size() == 1 &&
         !engine.rollover.under_way() && !engine.upgrade.wanted() && !engine.closing.begun() &&
         engine.queue.empty() && !engine.inquiry.out() && !engine.holdoff.active() &&
         !engine.turns.deadline() && engine.agent_calls.waiting().empty() &&
         !engine.settings.standby && !engine.settings.idle_stop && !engine.loop_guard.deadline() &&
         engine.stand_in.over() && !engine.workers.active()->observed() &&
         !engine.workers.active()->cancelled.probing() &&
         !engine.workers.active()->nameless.any() && !IsDue(HealthDeadline(engine), engine.now());
}

// Lets each machine do what the state now allows, until none can. They look at how things stand,
// not at what just happened, so no crossing of events needs code of its own.
void RunToFixpoint(StepContext& step) {
  for (bool moved = true; moved;) {
    const uint64_t before = step.moves();
    AttributeLostAnswers(step);
    AdvanceInquiry(step);
    AdvanceUpgrade(step);
    AdvanceClosing(step);
    if (!step.engine.closing.stopping()) {
      AdvanceHoldoff(step);
      AdvanceStandIn(step);
      AdvancePreparation(step);
      AdvanceHealth(step);
      AdvanceCandidates(step);
      AdvanceRollover(step);
      AdvanceService(step);
      AdvanceCheckpoints(step);
      PumpQueue(step);
      if (Worker* active = step.engine.workers.active()) RefreshCatalogs(step, *active);
      DismissRetired(step);
    }
    AdvanceTurns(step);
    AdvanceDepartures(step);
    AnswerAgentCalls(step);
    moved = step.moves() != before;
  }
  ApplyBackpressure(step);
  ObserveWorkers(step);
}

}  // namespace

Transition Step(State state, const Event& event) {
  // A replay or a simulation then knows no more than the program that took over.
  if (Is<event::HandedOver>(event.what) && state.can_be_handed_over())
    state = std::get<State>(TakeOver(state.engine().settings, HandOver(state)));
  Engine& engine = state.engine();
  if (engine.closing.exited()) return {std::move(state), {}};
  engine.AdvanceTo(event.at);
  StepContext step(engine);
  std::visit(Router(step), event.what);
  // Of a steady session, a frame can only have made a checkpoint or a listing due.
  if (Is<event::ClientLine, event::WorkerLine>(event.what) && IsSteady(engine)) {
    AdvanceCheckpoints(step);
    RefreshCatalogs(step, *engine.workers.active());
  } else {
    RunToFixpoint(step);
  }
  return {std::move(state), std::move(step.actions)};
}

Transition CheckedStep(State state, const Event& event) {
  Transition transition = Step(std::move(state), event);
  Engine& engine = transition.state.engine();
  engine.CheckInvariants();
  if (engine.closing.exited()) return transition;
  // Neither the short cut for a steady session nor the count of moves may have left anything
  // undone.
  StepContext again(engine);
  const uint64_t before = again.moves();
  RunToFixpoint(again);
  UNDERSTUDY_CHECK(again.moves() == before);
  return transition;
}

State::State(Settings settings) : engine_(new Engine(std::move(settings))) {}

State::State(const State& other) : engine_(new Engine(*other.engine_)) {}

void State::Delete::operator()(Engine* engine) const { delete engine; }

bool State::can_be_handed_over() const {
  return engine_->upgrade.in<upgrade::Holding>() && !WhyNotAtRest(*engine_);
}

Deadline State::deadline() const {
  const Engine& engine = *engine_;
  Deadline earliest = engine.on_stop.deadline();
  if (!engine.closing.exited()) KeepEarliest(earliest, engine.turns.deadline());
  for (const auto& [id, worker] : engine.workers) {
    KeepEarliest(earliest, worker.process.deadline());
    KeepEarliest(earliest, CandidateDeadline(worker));
    KeepEarliest(earliest, worker.asked.deadline());
  }
  if (engine.closing.stopping()) return earliest;
  if (const Worker* active = engine.workers.active()) {
    KeepEarliest(earliest, active->tools.deadline());
    KeepEarliest(earliest, active->prompts.deadline());
  }
  for (const Deadline& deadline : {QueueDeadline(engine),
                                   TimeoutDeadline(engine),
                                   engine.rollover.deadline(engine.workers.active() != nullptr),
                                   ServiceDeadline(engine),
                                   engine.closing.deadline(),
                                   ListenDeadline(engine.workers),
                                   AgentCallDeadline(engine),
                                   engine.open_work.deadline(),
                                   engine.loop_guard.deadline(),
                                   engine.build_watch.deadline(),
                                   engine.heartbeat.deadline(),
                                   StandInDeadline(engine),
                                   TaskDeadline(engine),
                                   CheckpointDeadline(engine),
                                   engine.holdoff.deadline(),
                                   engine.attended.ToDeadline(engine.inquiry.deadline()),
                                   HealthDeadline(engine),
                                   PinDeadline(engine),
                                   engine.announcements.deadline(),
                                   engine.upgrade.deadline()}) {
    KeepEarliest(earliest, deadline);
  }
  return earliest;
}

}  // namespace understudy
