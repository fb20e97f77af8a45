#include "core/engine/copies.h"

#include <algorithm>

namespace understudy {
namespace {

bool IsLoading(const Engine& engine, const Worker& worker) {
  // One that has just loaded counts until it has been killed, later in this step.
  if (worker.process.doomed()) return !worker.loaded() || engine.in_flight.CountIn(worker.id) == 0;
  // A kill takes a moment to land.
  if (!worker.process.running()) return !worker.loaded() && !worker.process.was_stopped_in_order();
  return worker.candidate() != nullptr && !worker.candidate()->in<stage::Ready, stage::Restoring>();
}

}  // namespace

bool HoldsData(const Engine& engine, const Worker& worker) {
  return engine.settings.needs_one_writer() && worker.exposure.worst() == Access::kUndeclaredWrite;
}

bool IsAnyWriteRunning(const Engine& engine, const Worker& active) {
  return engine.in_flight.writes() > 0 || active.cancelled.may_be_writing() ||
         engine.open_work.IsWriting(active.id);
}

bool AnotherCopyLoads(const Engine& engine, const Worker& worker) {
  return engine.settings.needs_one_writer() && engine.workers.Any([&](const Worker& other) {
    return &other != &worker && IsLoading(engine, other);
  });
}

bool MayStartWorker(const Engine& engine) {
  if (engine.on_stop.any()) return false;
  if (!engine.settings.allows_copies() || engine.rollover.exclusive())
    return engine.workers.empty();
  return !engine.settings.needs_one_writer() || !engine.workers.Any([&](const Worker& worker) {
    return IsLoading(engine, worker) || worker.process.was_stopped_in_order() ||
           (HoldsData(engine, worker) && &worker != engine.workers.active());
  });
}

bool MustWaitForCopies(const Engine& engine, const Worker& active, Access access) {
  if (access == Access::kUndeclaredWrite && AnotherCopyLoads(engine, active)) return true;
  // One that has begun to save cannot be killed without harm, so it is waited for.
  return engine.workers.Any([&](const Worker& other) {
    return other.process.was_stopped_in_order() && Outdates(engine, access, other);
  });
}

bool Outdates(const Engine& engine, Access access, const Worker& other) {
  if (!engine.settings.needs_one_writer()) return false;
  return access == Access::kUndeclaredWrite ||
         (access == Access::kDeclaredWrite && other.served() &&
          other.exposure.worst() == Access::kRead);
}

bool DelaysSuccessor(const Engine& engine, const Worker& worker) {
  if (!engine.settings.needs_one_writer() && engine.settings.allows_copies() &&
      !engine.rollover.exclusive())
    return false;
  return worker.served() ? worker.process.was_stopped_in_order() : worker.outdated();
}

}  // namespace understudy
