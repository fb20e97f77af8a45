#include "core/flow/copies.h"

#include <algorithm>

namespace understudy {
namespace {

bool IsLoading(const Worker& worker) {
  // One that has just loaded counts until it has been killed, later in this step.
  if (worker.process.doomed()) return !worker.loaded || worker.running_calls == 0;
  // A kill takes a moment to land.
  if (!worker.process.sound()) return !worker.loaded && !worker.process.was_stopped_in_order();
  return worker.candidate() != nullptr &&
         !Is<Candidate::Ready, Candidate::Restoring>(worker.candidate()->stage);
}

template <typename Predicate>
bool AnyWorker(const Books& books, const Predicate& holds) {
  return std::ranges::any_of(books.workers, [&](const auto& entry) { return holds(entry.second); });
}

}  // namespace

bool HoldsData(const Books& books, const Worker& worker) {
  return !books.settings.stateless && worker.exposure.worst() == Access::kUndeclaredWrite;
}

bool IsAnyWriteRunning(const Books& books, const Worker& active) {
  return books.in_flight.writes() > 0 || active.cancelled.may_be_writing() ||
         books.open_work.IsWriting(active.id);
}

bool AnotherCopyLoads(const Books& books, const Worker& worker) {
  return !books.settings.stateless && AnyWorker(books, [&](const Worker& other) {
    return &other != &worker && IsLoading(other);
  });
}

bool MayStartWorker(const Books& books) {
  if (!books.settings.allows_copies()) return books.workers.empty();
  return books.settings.stateless || !AnyWorker(books, [&](const Worker& worker) {
           return IsLoading(worker) || worker.process.was_stopped_in_order() ||
                  (HoldsData(books, worker) && &worker != books.active());
         });
}

bool MustWaitForCopies(const Books& books, const Worker& active, Access access) {
  if (access == Access::kUndeclaredWrite && AnotherCopyLoads(books, active)) return true;
  // One that has begun to save cannot be killed without harm, so it is waited for.
  return AnyWorker(books, [&](const Worker& other) {
    return other.process.was_stopped_in_order() && Outdates(books, access, other);
  });
}

bool Outdates(const Books& books, Access access, const Worker& other) {
  if (books.settings.stateless) return false;
  return access == Access::kUndeclaredWrite || (access == Access::kDeclaredWrite && other.served &&
                                                other.exposure.worst() == Access::kRead);
}

bool DelaysSuccessor(const Books& books, const Worker& worker) {
  if (books.settings.stateless && books.settings.allows_copies()) return false;
  return worker.served ? worker.process.was_stopped_in_order() : worker.outdated;
}

}  // namespace understudy
