#include "core/engine/turns.h"

#include <algorithm>

namespace understudy {
namespace {

void CountDiskWrites(StepContext& step, const Worker& worker) {
  if (!step.settings.share && worker.process.running())
    step.actions.emplace_back(action::CountDiskWrites{worker.id});
}

bool IsRunning(const Engine& engine, const RequestId& write) {
  return engine.in_flight.Find(write) != nullptr || engine.workers.Any([&](const Worker& worker) {
    return worker.cancelled.Find(write) != nullptr;
  });
}

}  // namespace

bool MustWaitForTurn(const Engine& engine, const Frame& request, const Worker& worker) {
  return engine.settings.takes_turns() && request->method == Method::kToolsCall &&
         !engine.turns.open() &&
         (engine.settings.share || engine.turns.IsNeededFor(request->tool)) &&
         engine.SafetyOf(request, worker).access() == Access::kUndeclaredWrite;
}

// A session's own writes may overlap, as they would without us. Those to a shared worker may be
// different clients'.
void AskForTurn(StepContext& step) {
  Turns& turns = step.engine.turns;
  if (turns.asked() || (turns.held() && step.settings.shared)) return;
  turns.OnAsked(step.now);
  step.actions.emplace_back(action::WantTurn{true});
}

void UseTurn(StepContext& step, const Worker& worker, const Frame& request) {
  Turns& turns = step.engine.turns;
  if (!step.settings.takes_turns() || request->method != Method::kToolsCall) return;
  if (turns.TakeLook(worker.id, step.now)) CountDiskWrites(step, worker);
  if (!turns.open()) return;
  turns.OnSent(request);
  if (step.settings.shared) turns.Close();
}

void AdvanceTurns(StepContext& step) {
  Engine& engine = step.engine;
  Turns& turns = engine.turns;
  if (engine.closing.exited()) return;
  if (turns.TakeWarning() && !step.settings.share)
    step.Log(
        Occurrence::kRivalWriter,
        "another session writes to this server too, and it saves to disk. If it caches its file, "
        "each copy overwrites the other's writes: add --share");
  const bool is_due = IsDue(turns.deadline(), step.now);
  turns.Close();
  if (!turns.held()) {
    // Whoever gives the turns has failed, and the write would have run without us.
    if (is_due) turns.OnGranted(step.now);
    return;
  }
  if (!is_due && std::ranges::any_of(turns.writes(), [&](const auto& write) {
        return IsRunning(engine, write.first);
      }))
    return;
  turns.End();
  step.actions.emplace_back(action::WantTurn{false});
  if (const Worker* active = engine.workers.active(); active != nullptr && !turns.saves())
    CountDiskWrites(step, *active);
}

}  // namespace understudy
