#include "core/flow/hangs.h"

#include <utility>

#include "core/flow/copies.h"
#include "core/flow/departures.h"

namespace understudy {
namespace {

HangWatch::Wanted WantedOf(const Books& books, const Worker& worker) {
  HangWatch::Wanted wanted{std::nullopt, books.open_work.IsWriting(worker.id)};
  for (const RunningCall* running : books.in_flight.List()) {
    if (running->worker != worker.id) continue;
    if (!wanted.oldest) wanted.oldest = running->call.arrival;
    wanted.may_write = wanted.may_write || (running->may_write && running->offset < worker.read());
  }
  return wanted;
}

bool HasRunUndeclaredWrite(const Books& books, const Worker& worker) {
  return HoldsData(books, worker) && !worker.exposure.IsUntouchedUpTo(worker.read());
}

// A ping is no reason to risk a worker's data.
bool IsAwaitedByACall(const Books& books, const Worker& worker) {
  return books.queue.requests() > 0 || books.in_flight.Any([&](const RunningCall& running) {
    return running.worker == worker.id && running.call.request->method != Method::kPing;
  });
}

}  // namespace

void CheckForHang(Turn& turn, Worker& worker) {
  const Books& books = turn.books;
  if (!IsDue(HangDeadline(books, worker), turn.attended_now())) return;
  switch (worker.cancelled.Check(turn.attended_now(), WantedOf(books, worker), turn.settings)) {
    case HangWatch::Verdict::kWait:
      break;
    case HangWatch::Verdict::kProbe:
      // Even a ping would fix a server's era before the client has chosen it.
      if (Is<Dialect::Unknown>(books.session.dialect().era())) {
        worker.cancelled.OnOutput(turn.attended_now(), turn.settings);
      } else {
        turn.Ask(worker, Purpose::kProbe, worker.probe, books.session.dialect().Params());
      }
      break;
    case HangWatch::Verdict::kCondemn:
      Condemn(turn, worker, "as hung (silent since a call was cancelled)");
      break;
  }
}

std::optional<AttendedTime> HangDeadline(const Books& books, const Worker& worker) {
  const bool awaited = worker.cancelled.probing() && IsAwaitedByACall(books, worker);
  return worker.cancelled.deadline({HasRunUndeclaredWrite(books, worker), awaited}, books.settings);
}

bool CanBeFoundHung(const Books& books, const Worker& worker) {
  return worker.cancelled
      .deadline({HasRunUndeclaredWrite(books, worker), /*awaited=*/true}, books.settings)
      .has_value();
}

void ObserveWorkers(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) {
    if (!worker.process.sound() && !worker.process.stopping()) continue;  // Its end ends the looks.
    const bool observed = worker.process.stopping() ||
                          (worker.cancelled.probing() &&
                           (HoldsData(turn.books, worker) || turn.books.in_flight.writes() > 0));
    if (std::exchange(worker.observed, observed) == observed) continue;
    worker.unread = {};
    turn.actions.emplace_back(action::ObserveWorker{id, observed});
  }
}

void OnObserved(Turn& turn, Worker& worker, const event::WorkerObserved& observed) {
  if (!worker.observed) return;
  worker.unread = observed.unread;
  if (!observed.wrote_file) return;
  worker.process.OnWroteFile(turn.now);
  if (HasRunUndeclaredWrite(turn.books, worker)) worker.cancelled.OnWroteFile(turn.attended_now());
}

}  // namespace understudy
