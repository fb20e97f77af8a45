#include "core/engine/copies.h"

#include <algorithm>

namespace understudy {
namespace {

bool IsLoading(const Worker& worker) {
  // One that has just loaded counts until it has been killed, later in this step.
  if (worker.process.doomed()) return true;
  // A kill takes a moment to land.
  if (!worker.process.running()) return !worker.loaded() && !worker.process.was_stopped_in_order();
  return worker.candidate() != nullptr && !worker.candidate()->in<stage::Ready, stage::Restoring>();
}

}  // namespace

bool HoldsData(const Engine& engine, const Worker& worker) {
  const SharedCatalog& tools = worker.tools.last_whole();
  const bool may_write = tools ? tools->has_undeclared_write() || worker.exposure.has_listed_write()
                               : !engine.session.live() || engine.session.has_tools();
  return (engine.settings.needs_one_writer() && may_write) || MayHaveUnsavedData(engine, worker);
}

bool MayHaveUnsavedData(const Engine& engine, const Worker& worker) {
  return engine.settings.needs_one_writer() && worker.exposure.worst() == Access::kUndeclaredWrite;
}

bool IsOutdatedByRival(const Engine& engine, const Worker& worker) {
  return engine.turns.has_rival() && engine.settings.needs_one_writer() &&
         !engine.settings.container && worker.process.running() &&
         worker.exposure.worst() == Access::kRead;
}

bool IsAnyWriteRunning(const Engine& engine, const Worker& active) {
  return engine.in_flight.writes() > 0 || active.cancelled.may_be_writing() ||
         engine.open_work.IsWriting(active.id);
}

bool AnotherCopyLoads(const Engine& engine, const Worker& worker) {
  return engine.settings.needs_one_writer() && engine.workers.Any([&](const Worker& other) {
    return &other != &worker && IsLoading(other);
  });
}

bool MayStartWorker(const Engine& engine) {
  if (engine.on_stop.any()) return false;
  if (!engine.settings.allows_copies() || engine.rollover.exclusive())
    return engine.workers.empty();
  return !engine.settings.needs_one_writer() || !engine.workers.Any([&](const Worker& worker) {
    return IsLoading(worker) || worker.process.was_stopped_in_order() ||
           (HoldsData(engine, worker) && &worker != engine.workers.active());
  });
}

bool MustWaitForCopies(const Engine& engine, const Worker& active, Access access) {
  if (access == Access::kRead || !engine.settings.needs_one_writer()) return false;
  // A candidate that has loaded can be killed. One that has served, or begun to save, cannot.
  return engine.workers.Any([&](const Worker& other) {
    if (&other == &active) return false;
    const bool saves = other.process.was_stopped_in_order();
    if (access == Access::kDeclaredWrite) return saves && HoldsData(engine, other);
    return saves || other.served() || IsLoading(other);
  });
}

bool DelaysSuccessor(const Engine& engine, const Worker& worker) {
  if (!engine.settings.needs_one_writer() && engine.settings.allows_copies() &&
      !engine.rollover.exclusive())
    return false;
  return worker.served() ? worker.process.was_stopped_in_order() : worker.outdated();
}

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

bool MustWaitForTurn(const Engine& engine, const Safety& safety) {
  const Frame& request = safety.request();
  return engine.settings.takes_turns() && request->method == Method::kToolsCall &&
         !engine.turns.open() && safety.access() == Access::kUndeclaredWrite &&
         (engine.settings.share || engine.turns.IsNeededFor(request->tool));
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
