#include "core/engine/rollover/upgrades.h"

#include "core/base/text.h"
#include "core/engine/departures.h"
#include "core/engine/session_state.h"

namespace understudy {
namespace {

// No upgrade is worth a hold without end.
Instant EndOfHold(const StepContext& step) {
  return step.now + step.settings.drain_timeout.value_or(kDefaultDrainTimeout);
}

// What holding calls would not end.
std::optional<std::string> WhatIsChanging(const Engine& engine) {
  if (engine.closing.begun()) return "the session is ending";
  // A pin may put a rollover off for the rest of the session.
  if (engine.rollover.under_way() && !(engine.rollover.is_parked() && WhyPinned(engine)))
    return "a rollover is under way";
  const Worker* active = engine.workers.active();
  const bool is_settled = active != nullptr
                              ? active->process.running() && active->process.pid()
                              : engine.workers.in<service::Unstarted, service::Stopped>();
  if (!is_settled || engine.workers.size() > (active != nullptr ? 1 : 0) || engine.on_stop.any() ||
      engine.snapshots.loading())
    return "a worker is starting or stopping";
  if (engine.inquiry.out() || std::ranges::any_of(engine.queue.List(), [](const Call* call) {
        return call->life.doubt() != nullptr;
      }))
    return "a call is in doubt";
  if (engine.attended.paused()) return "the client is not reading";
  return std::nullopt;
}

std::optional<std::string> WhatIsRunning(const Engine& engine, Arrival boundary) {
  for (const RunningCall* running : engine.in_flight.List()) {
    if (!running->ignored && running->call.arrival <= boundary)
      return Cat(LabelOf(running->call.request), " is still running");
  }
  if (!engine.agent_calls.waiting().empty()) return "a call of the agent tools is still running";
  if (engine.turns.deadline()) return "a write may still be running, or waits for its turn";
  const Worker* active = engine.workers.active();
  if (active == nullptr) return std::nullopt;
  if (active->input.backlog().value > 0) return "the server is not reading";
  if (active->tools.awaits_page() || active->prompts.awaits_page() || active->asked.deadline() ||
      active->listen_ends.deadline() || engine.session.initializing())
    return "the server has yet to answer a request of ours";
  return std::nullopt;
}

void DeferUpgrade(StepContext& step, const std::string& blocker) {
  if (step.engine.upgrade.Defer())
    step.Log(Occurrence::kUpgradeDeferred, Cat("deferred the upgrade: ", blocker));
}

void EndUpgrade(StepContext& step, Occurrence occurrence, std::string message) {
  if (step.engine.upgrade.wanted()) step.engine.upgrade.End();
  step.engine.turns.ForgetCount();
  step.Log(occurrence, std::move(message));
}

void AdvanceHold(StepContext& step) {
  Engine& engine = step.engine;
  const std::optional<std::string> running = WhatIsRunning(engine, engine.queue.last_arrival());
  if (!running) engine.upgrade.OnRest(step.now);
  if (!IsDue(engine.upgrade.deadline(), step.now)) return;
  if (!running) return OnUpgradeFailed(step, "a message is still on its way");
  engine.upgrade.LetCallsPass(engine.queue.last_arrival());
  DeferUpgrade(step, *running);
}

}  // namespace

void OnUpgradeRequested(StepContext& step) { step.engine.upgrade.OnRequested(EndOfHold(step)); }

void OnUpgradeFailed(StepContext& step, const std::string& reason) {
  if (step.engine.upgrade.wanted())
    EndUpgrade(step, Occurrence::kUpgradeRejected, Cat("rejected the upgrade: ", reason));
}

void OnHandedOver(StepContext& step, const std::string& version) {
  EndUpgrade(step, Occurrence::kUpgraded, Cat("upgraded to understudy ", version));
}

void AdvanceUpgrade(StepContext& step) {
  Engine& engine = step.engine;
  Upgrade& upgrade = engine.upgrade;
  if (!upgrade.wanted()) return;
  if (engine.closing.begun()) return OnUpgradeFailed(step, "the session is ending");
  if (const upgrade::Overdue* overdue = upgrade.overdue()) {
    if (!WhatIsRunning(engine, overdue->boundary)) upgrade.Wait();
    return;
  }
  // The next program starts its own.
  if (Worker* spare = engine.workers.spare();
      spare != nullptr && engine.workers.active() != nullptr &&
      engine.rollover.in<rollover::None, rollover::Waiting>())
    Dismiss(step, *spare);
  if (const std::optional<std::string> changing = WhatIsChanging(engine)) {
    if (upgrade.in<upgrade::Holding>()) upgrade.Wait();
    if (IsDue(upgrade.deadline(), step.now)) DeferUpgrade(step, *changing);
    return;
  }
  if (upgrade.in<upgrade::Waiting>()) upgrade.Hold(EndOfHold(step));
  AdvanceHold(step);
}

std::optional<std::string> WhyNotAtRest(const Engine& engine) {
  const std::optional<std::string> changing = WhatIsChanging(engine);
  return changing ? changing : WhatIsRunning(engine, engine.queue.last_arrival());
}

}  // namespace understudy
