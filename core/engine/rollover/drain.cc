#include "core/engine/rollover/drain.h"

#include "core/engine/copies.h"

namespace understudy {
namespace {

// Tests of the three kinds of work, for one worker and boundary.
class Unfinished {
 public:
  Unfinished(const Engine& engine, const Worker& worker, Arrival boundary, Reads reads)
      : engine_(engine),
        worker_(worker),
        boundary_(boundary),
        stops_first_(StopsFirst(engine, worker)),
        reads_(reads) {}

  bool operator()(const RunningCall& running) const {
    const Frame& request = running.call.request;
    return running.worker == worker_.id && !running.ignored &&
           (running.call.arrival <= boundary_ || IsContinuation(request)) &&
           ((stops_first_ && !WillBeRepeated(running)) || engine_.MayBeWriting(running) ||
            !engine_.SafetyOf(request, worker_).can_finish_elsewhere());
  }

  bool operator()(const CancelledCall& cancelled) const {
    // A cancelled listen or read leaves nothing behind, even when the next worker must be alone.
    const Safety safety = engine_.SafetyOf(cancelled.request, worker_);
    return (cancelled.may_write || !safety.contract().stateless()) &&
           cancelled.arrival <= boundary_;
  }

  bool operator()(const OpenWork::Item& item) const {
    // The next round of a read can go to any worker, or be begun again.
    return item.owner == worker_.id && item.origin <= boundary_ &&
           (item.kind != OpenWork::Kind::kRound || item.may_write);
  }

 private:
  bool WillBeRepeated(const RunningCall& running) const {
    return reads_ == Reads::kRepeated && running.call.replays < engine_.settings.max_replays &&
           engine_.IsFreelyRepeatable(running);
  }

  const Engine& engine_;
  const Worker& worker_;
  Arrival boundary_;
  bool stops_first_;
  Reads reads_;
};

}  // namespace

bool StopsFirst(const Engine& engine, const Worker& active) {
  if (!engine.settings.allows_copies() || engine.rollover.proved()) return true;
  // No trial may start unconfined, beside a worker that is loading, or beside a write that force
  // will not await.
  return (engine.settings.needs_one_writer() && !active.loaded()) ||
         (HoldsData(engine, active) &&
          (!engine.settings.confines ||
           (engine.rollover.forced() && IsAnyWriteRunning(engine, active))));
}

bool HasUnfinishedWork(const Engine& engine, const Worker& active, Arrival boundary, Reads reads) {
  const Unfinished unfinished(engine, active, boundary, reads);
  return engine.inquiry.IsWith(active.id) || engine.in_flight.Any(unfinished) ||
         active.cancelled.FindIf(unfinished) != nullptr ||
         engine.open_work.FindIf(unfinished) != nullptr;
}

std::optional<std::string> DescribeUnfinishedWork(const Engine& engine, const Worker& active,
                                                  Reads reads) {
  const Unfinished unfinished(engine, active, engine.queue.last_arrival(), reads);
  for (const RunningCall* running : engine.in_flight.List()) {
    if (unfinished(*running)) return Cat(LabelOf(running->call.request), " is still running");
  }
  if (engine.inquiry.IsWith(active.id)) return "a call is in doubt";
  if (const CancelledCall* cancelled = active.cancelled.FindIf(unfinished)) {
    return Cat(LabelOf(cancelled->request), " was cancelled, but may still be running");
  }
  if (const OpenWork::Item* item = engine.open_work.FindIf(unfinished)) {
    if (item->kind == OpenWork::Kind::kSignIn) return "a sign-in in the browser is still open";
    return item->kind == OpenWork::Kind::kTask ? "a task is still open"
                                               : "a multi-round call awaits the client's input";
  }
  return std::nullopt;
}

}  // namespace understudy
