#include "core/engine/routing/closing.h"

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/routing/agent_tools.h"

namespace understudy {
namespace {

// The serving worker cannot save while a copy loads, and clients kill us 4 s after the end of
// input, or half a second after a signal. So such a copy times out early.
constexpr Duration kLongestLoadAtEndOfInput = 1s;
constexpr Duration kLongestLoadAfterSignal = 100ms;

void HurryCopies(StepContext& step, Duration longest_load) {
  for (auto& [id, worker] : step.engine.workers) {
    if (worker.process.doomed()) worker.process.Doom(step.now + longest_load);
  }
}

void StopWorkers(StepContext& step, StopPlan::Cause cause) {
  Engine& engine = step.engine;
  engine.closing.StopWorkers();
  if (engine.rollover.under_way()) DropRollover(step, "the session is ending");
  Worker* active = engine.workers.active();
  if (active != nullptr && IsOutdatedByRival(engine, *active) && !HasWork(engine, *active))
    active = nullptr;
  engine.workers.Stop(/*gave_up=*/false);
  for (auto& [id, worker] : engine.workers) {
    if (&worker != active) Dismiss(step, worker, cause);
  }
  if (active == nullptr) return;
  // It keeps its role, since its last answers are the session's.
  CancelCallbacks(step, *active);
  active->process.Stop(cause);
}

bool HasUndelivered(const Engine& engine) {
  return engine.queue.requests() > 0 ||
         (engine.workers.in<service::AwaitingExit>() && engine.in_flight.size() > 0);
}

void BeginClosing(StepContext& step, std::string_view cause) {
  if (step.engine.closing.begun()) return;
  step.Log(Occurrence::kClosing, Cat("closing: ", cause));
  // Long enough for one worker to end, and for the next to start.
  const Duration wait =
      step.settings.stop_grace + step.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  step.engine.closing.Begin(step.now + wait);
}

}  // namespace

void OnClientInputEnded(StepContext& step) { BeginClosing(step, "the client's input has ended"); }

// A server that watches its parent would have seen this, and the end of input may never come.
void OnParentEnded(StepContext& step) {
  if (step.engine.session.has_been_answered()) BeginClosing(step, "the client's process has ended");
}

void OnShutdownRequested(StepContext& step, const event::ShutdownRequested& request) {
  BeginClosing(step, request.cause);
  if (!request.signal) return;
  if (!step.engine.closing.stopping()) StopWorkers(step, StopPlan::Cause::kSignal);
  HurryCopies(step, kLongestLoadAfterSignal);
  for (auto& [id, worker] : step.engine.workers) worker.process.Pass(*request.signal);
}

void AdvanceClosing(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.closing.begun()) return;
  HurryCopies(step, kLongestLoadAtEndOfInput);
  if (engine.closing.delivering()) {
    if (engine.rollover.under_way() && engine.workers.active() != nullptr) {
      // Its held calls go to the active worker.
      return DropRollover(step, "the session is ending");
    }
    if (HasUndelivered(engine) && !IsDue(engine.closing.deadline(), step.now)) return;
    StopWorkers(step, StopPlan::Cause::kEndOfInput);
  }
  if (!engine.queue.empty())
    FailQueue(step, Unavailable(step, "The session ended before a worker could take the call"));
  if (!engine.closing.exited() && engine.workers.empty() && !engine.on_stop.any()) {
    AnswerAgentCalls(step);
    step.actions.emplace_back(action::Exit{engine.closing.Exit()});
  }
}

}  // namespace understudy
