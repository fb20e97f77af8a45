#include "core/step.h"

#include "core/concerns.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/recovery/service.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/rollover/upgrades.h"
#include "core/engine/routing/client_input.h"
#include "core/engine/routing/closing.h"
#include "core/engine/routing/failed_requests.h"
#include "core/engine/routing/notices.h"
#include "core/engine/routing/worker_output.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"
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

  void operator()(event::Tick) { ExpireAll(step_); }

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

}  // namespace

void StepInPlace(State& state, const Event& event, std::vector<Action>& actions) {
  // A replay or a simulation then knows no more than the program that took over.
  if (Is<event::HandedOver>(event.what) && state.can_be_handed_over())
    state = std::get<State>(TakeOver(state.engine().settings, HandOver(state)));
  Engine& engine = state.engine();
  if (engine.closing.exited()) return;
  engine.AdvanceTo(event.at);
  StepContext step(engine, actions);
  std::visit(Router(step), event.what);
  if (!Is<event::ClientLine, event::WorkerLine>(event.what) || !IsSteady(engine))
    RunToFixpoint(step);
}

Transition Step(State state, const Event& event) {
  Transition transition{std::move(state), {}};
  StepInPlace(transition.state, event, transition.actions);
  return transition;
}

Transition CheckedStep(State state, const Event& event) {
  Transition transition = Step(std::move(state), event);
  Engine& engine = transition.state.engine();
  engine.CheckInvariants();
  if (engine.closing.exited()) return transition;
  // Neither the short cut for a steady session nor the count of moves may have left anything
  // undone.
  Engine copy = engine;
  std::vector<Action> left_undone;
  StepContext again(copy, left_undone);
  RunToFixpoint(again);
  UNDERSTUDY_CHECK(left_undone.empty());
  UNDERSTUDY_CHECK(static_cast<const Owners&>(copy) == engine);
  return transition;
}

State::State(Settings settings) : engine_(new Engine(std::move(settings))) {}

State::State(const State& other) : engine_(new Engine(*other.engine_)) {}

void State::Delete::operator()(Engine* engine) const { delete engine; }

bool State::can_be_handed_over() const {
  return engine_->upgrade.in<upgrade::Holding>() && !WhyNotAtRest(*engine_);
}

Deadline State::deadline() const { return EarliestDeadline(*engine_); }

}  // namespace understudy
