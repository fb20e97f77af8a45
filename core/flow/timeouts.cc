#include "core/flow/timeouts.h"

#include "core/flow/answers.h"
#include "core/flow/departures.h"
#include "core/flow/hangs.h"
#include "core/flow/memory.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

bool Serves(const Worker& worker) {
  return worker.process.sound() && Is<Worker::Active, Worker::Retiring>(worker.role);
}

std::optional<AttendedTime> StallDeadline(const Worker& worker, const Settings& settings) {
  return worker.stalled_since ? After(*worker.stalled_since, settings.write_timeout) : std::nullopt;
}

void TimeOut(Turn& turn, RunningCall& running) {
  Books& books = turn.books;
  Worker& worker = books.workers.at(running.worker);
  const Duration limit = *running.patience;
  if (books.callbacks.HasAny(worker.id) || !worker.process.sound()) {
    return books.in_flight.SetTimeout(running, turn.attended_now() + limit);
  }
  const Frame request = running.call.request;
  const Failure failure =
      running.garbled
          ? Failure::Unknown(Failure::Reason::kMalformedAnswer,
                             Cat("The server printed what may be this call's answer behind other "
                                 "text on its stdout, and no proper answer within ",
                                 Spell(limit)))
          : Failure::Unknown(Failure::Reason::kTimeout,
                             Cat("The server was silent about this call for ", Spell(limit),
                                 " (--request-timeout)"));
  Fail(turn, Abandon(turn, worker, request->id, /*timed_out=*/true), failure);
  if (request->method == Method::kInitialize) {
    Condemn(turn, worker, Cat("for not answering initialize within ", Spell(limit)));
  } else {
    turn.SendToWorker(worker,
                      ComposeCancellation(request->id_text.text(), "The request timed out"));
  }
}

}  // namespace

Call Abandon(Turn& turn, Worker& worker, const RequestId& id, bool timed_out) {
  Call call = Land(turn, worker, id).call;
  const bool may_write = turn.books.SafetyOf(call.request, worker).may_write();
  worker.cancelled.Add({call.request, call.arrival, turn.attended_now(), may_write, timed_out},
                       turn.settings);
  RememberPossibleSetup(turn, worker, call.request);
  return call;
}

void OnBacklog(Turn& turn, Worker& worker, ByteCount unwritten) {
  worker.backlog = unwritten;
  worker.stalled_since = unwritten.value > 0 ? std::optional(turn.attended_now()) : std::nullopt;
}

void ApplyBackpressure(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) {
    const bool paused = turn.books.attended.paused() && Serves(worker);
    if (std::exchange(worker.paused, paused) != paused) {
      turn.actions.emplace_back(action::PauseWorker{id, paused});
    }
  }
}

void ExpireTimeouts(Turn& turn) {
  if (turn.books.attended.paused()) return;
  while (RunningCall* running = turn.books.in_flight.FindTimedOut(turn.attended_now())) {
    TimeOut(turn, *running);
  }
  for (auto& [id, worker] : turn.books.workers) {
    if (Serves(worker)) CheckForHang(turn, worker);
    if (Serves(worker) && IsDue(StallDeadline(worker, turn.settings), turn.attended_now())) {
      Condemn(turn, worker,
              Cat("for taking no input for ", Spell(*turn.settings.write_timeout),
                  " (--write-timeout)"));
    }
  }
}

Deadline TimeoutDeadline(const Books& books) {
  std::optional<AttendedTime> earliest = books.in_flight.next_timeout();
  for (const auto& [id, worker] : books.workers) {
    if (!Serves(worker)) continue;
    KeepEarliest(earliest, HangDeadline(books, worker));
    KeepEarliest(earliest, StallDeadline(worker, books.settings));
  }
  return books.attended.ToDeadline(earliest);
}

}  // namespace understudy
