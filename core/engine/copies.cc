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

}  // namespace understudy
