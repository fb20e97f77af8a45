#include "core/step.h"

#include <algorithm>
#include <tuple>

#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/recovery/service.h"
#include "core/engine/recovery/timeouts.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/agent_tools.h"
#include "core/engine/routing/client_input.h"
#include "core/engine/routing/closing.h"
#include "core/engine/routing/dispatch.h"
#include "core/engine/routing/listens.h"
#include "core/engine/routing/responses.h"
#include "core/engine/routing/worker_output.h"

namespace understudy {
namespace {

// Records what an event says, and does what only that event can cause.
class Router {
 public:
  explicit Router(StepContext& step) : step_(step) {}

  void operator()(event::Started) { OnStarted(step_); }
  void operator()(const event::ClientLine& input) { OnClientLine(step_, input.line); }
  void operator()(event::ClientInputEnded) { OnClientInputEnded(step_); }
  void operator()(event::ClientBackpressure pressure) {
    step_.engine.attended.SetPaused(pressure.blocked, step_.now);
  }
  void operator()(const event::ShutdownRequested& request) { OnShutdownRequested(step_, request); }
  void operator()(const event::FileChanged& change) { OnFileChanged(step_, change); }
  void operator()(const event::BuildFinished& build) { OnBuildFinished(step_, build); }
  void operator()(event::ChannelChanged) { OnChannelChanged(step_); }
  void operator()(const event::ChannelRead& read) { OnChannelRead(step_, read); }
  void operator()(const event::RolloverRequested& request) { OnRolloverRequested(step_, request); }

  void operator()(event::Tick) {
    for (auto& [id, worker] : step_.engine.workers) worker.process.OnTick(step_.now, step_.actions);
    step_.engine.open_work.Expire(step_.now);
    ExpireGarbled(step_);
    ExpireTimeouts(step_);
    ExpireQueue(step_);
    PassOnListenEnds(step_);
  }

  template <typename WorkerEvent>
  requires requires(WorkerEvent event) { event.worker; }
  void operator()(const WorkerEvent& event) {
    if (Worker* worker = step_.engine.Find(event.worker)) On(*worker, event);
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
  void On(Worker& worker, const event::WorkerGone& gone) { OnGone(step_, worker, gone.unread); }

  void On(Worker& worker, event::WorkerInputBroken) {
    worker.process.OnInputBroken();
    NoticeEnding(step_, worker);
  }
  void On(Worker& worker, event::WorkerOutputEnded) {
    worker.process.OnOutputEnded(HoldsData(step_.engine, worker), step_.now, step_.actions);
    NoticeEnding(step_, worker);
  }
  void On(Worker& worker, const event::WorkerExited& exit) {
    worker.process.OnExited(exit, step_.now, step_.actions);
    NoticeEnding(step_, worker);
  }

  StepContext& step_;
};

// Changes with every move of any machine.
auto Progress(const StepContext& step) {
  const Engine& engine = step.engine;
  return std::tuple(step.actions.size(), engine.service.index(), engine.queue.size(),
                    engine.rollover ? engine.rollover->phase.index() : std::variant_npos);
}

// One worker serves, and nothing waits or is changing: how most calls find the session.
bool IsSteady(const Engine& engine) {
  return Is<service::Serving>(engine.service) && engine.workers.size() == 1 && !engine.rollover &&
         !engine.closing && engine.queue.empty() && engine.agent_calls.empty() &&
         !engine.settings.standby && !engine.active()->observed;
}

// Lets each machine do what the books now allow, until none can. They look at how things stand,
// not at what just happened, so no crossing of events needs code of its own.
void RunToFixpoint(StepContext& step) {
  for (bool moved = true; moved;) {
    const auto before = Progress(step);
    AdvanceClosing(step);
    if (!IsStopping(step.engine)) {
      AdvancePreparation(step);
      AdvanceCandidates(step);
      AdvanceRollover(step);
      AdvanceService(step);
      PumpQueue(step);
      if (Worker* active = step.engine.active()) RefreshCatalogs(step, *active);
      DismissRetired(step);
    }
    AdvanceDepartures(step);
    AnswerAgentCalls(step);
    moved = Progress(step) != before;
  }
  ApplyBackpressure(step);
  ObserveWorkers(step);
}

bool HasExited(const Engine& engine) {
  return engine.closing && Is<Closing::Exited>(engine.closing->phase);
}

}  // namespace

Transition Step(State state, const Event& event) {
  Engine& engine = state.engine();
  if (HasExited(engine)) return {std::move(state), {}};
  engine.now = std::max(engine.now, event.at);
  StepContext step(engine);
  std::visit(Router(step), event.what);
  // Of a steady session, a frame can only have made a listing due.
  if (Is<event::ClientLine, event::WorkerLine>(event.what) && IsSteady(engine)) {
    RefreshCatalogs(step, *engine.active());
  } else {
    RunToFixpoint(step);
  }
  return {std::move(state), std::move(step.actions)};
}

State::State(Settings settings) : engine_(new Engine()) { engine_->settings = std::move(settings); }

State::State(const State& other) : engine_(new Engine(*other.engine_)) {}

void State::Delete::operator()(Engine* engine) const { delete engine; }

Deadline State::deadline() const {
  const Engine& engine = *engine_;
  Deadline earliest;
  for (const auto& [id, worker] : engine.workers) {
    KeepEarliest(earliest, worker.process.deadline());
    KeepEarliest(earliest, CandidateDeadline(worker));
    KeepEarliest(earliest, GarbledDeadline(worker));
  }
  if (IsStopping(engine)) return earliest;
  for (const Deadline& deadline :
       {QueueDeadline(engine), TimeoutDeadline(engine), RolloverDeadline(engine),
        ServiceDeadline(engine), ClosingDeadline(engine), ListenDeadline(engine),
        AgentCallDeadline(engine), engine.open_work.deadline(), engine.loop_guard.deadline()}) {
    KeepEarliest(earliest, deadline);
  }
  return earliest;
}

}  // namespace understudy
