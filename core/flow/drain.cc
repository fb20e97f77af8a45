#include "core/flow/drain.h"

#include "core/flow/copies.h"

namespace understudy {
namespace {

// Tests of the three kinds of work, for one worker and boundary.
class Unfinished {
 public:
  Unfinished(const Books& books, const Worker& worker, Arrival boundary)
      : books_(books),
        worker_(worker),
        boundary_(boundary),
        stops_first_(StopsFirst(books, worker)) {}

  bool operator()(const RunningCall& running) const {
    return running.worker == worker_.id && Counts(running.call.request, running.call.arrival);
  }

  bool operator()(const CancelledCall& cancelled) const {
    // A cancelled listen or read leaves nothing behind, even when the next worker must be alone.
    const Safety safety = books_.SafetyOf(cancelled.request, worker_);
    return (cancelled.may_write || !safety.contract().stateless()) &&
           cancelled.arrival <= boundary_;
  }

  bool operator()(const OpenWork::Item& item) const {
    return item.owner == worker_.id && item.origin <= boundary_ && (stops_first_ || !item.finished);
  }

 private:
  bool Counts(const Frame& request, Arrival arrival) const {
    return (arrival <= boundary_ || IsContinuation(request)) &&
           (stops_first_ || !books_.SafetyOf(request, worker_).can_finish_elsewhere());
  }

  const Books& books_;
  const Worker& worker_;
  Arrival boundary_;
  bool stops_first_;
};

}  // namespace

bool StopsFirst(const Books& books, const Worker& active) {
  if (!books.settings.allows_copies() || books.rollover->proved) return true;
  // No trial may start beside a worker that is loading, or beside a write that force will not
  // await.
  return (!books.settings.stateless && !active.loaded) ||
         (books.rollover->force && IsAnyWriteRunning(books, active) && HoldsData(books, active));
}

bool HasUnfinishedWork(const Books& books, const Worker& active, Arrival boundary) {
  const Unfinished unfinished(books, active, boundary);
  return books.in_flight.Any(unfinished) || active.cancelled.FindIf(unfinished) != nullptr ||
         books.open_work.FindIf(unfinished) != nullptr;
}

std::optional<std::string> DescribeUnfinishedWork(const Books& books, const Worker& active) {
  const Unfinished unfinished(books, active, books.last_arrival);
  for (const RunningCall* running : books.in_flight.List()) {
    if (unfinished(*running)) return Cat(LabelOf(running->call.request), " is still running");
  }
  if (const CancelledCall* cancelled = active.cancelled.FindIf(unfinished)) {
    return Cat(LabelOf(cancelled->request), " was cancelled, but may still be running");
  }
  if (const OpenWork::Item* item = books.open_work.FindIf(unfinished)) {
    if (item->kind == OpenWork::Kind::kSignIn) return "a sign-in in the browser is still open";
    return item->kind == OpenWork::Kind::kTask ? "a task is still open"
                                               : "a multi-round call awaits the client's input";
  }
  return std::nullopt;
}

}  // namespace understudy
