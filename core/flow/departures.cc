#include "core/flow/departures.h"

#include "core/flow/copies.h"
#include "core/wire/compose.h"

namespace understudy {

namespace {

// A container would outlive the kill, and has no other copy whose data it could overwrite.
bool MustNotSave(const Settings& settings, const Worker& worker) {
  return !settings.stateless && !settings.container &&
         (!worker.served || worker.outdated || (!worker.loaded && worker.sent.value == 0));
}

bool RunsWrite(const Books& books, const Worker& worker) {
  return worker.cancelled.may_be_writing() || books.open_work.IsWriting(worker.id) ||
         books.in_flight.Any([&](const RunningCall& running) {
           return running.worker == worker.id && running.may_write &&
                  running.offset < worker.read();
         });
}

void Proceed(Turn& turn, Worker& worker) {
  const Books& books = turn.books;
  Process& process = worker.process;
  if (process.stopping()) {
    process.Proceed(
        {.copy_loads = AnotherCopyLoads(books, worker), .writing = RunsWrite(books, worker)},
        turn.now, turn.actions);
  } else if (process.doomed() && ((worker.loaded && worker.running_calls == 0) ||
                                  IsDue(process.deadline(), turn.now))) {
    process.Kill(turn.now, turn.actions);
  }
}

// A server that is killed while it loads may leave its store half rewritten.
void Discard(Turn& turn, Worker& worker) {
  const Instant latest = (worker.loaded ? turn.now : worker.started_at) +
                         turn.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  // Any answer shows that it has loaded, so it must have been asked something.
  if (!worker.loaded && worker.sent.value == 0 && turn.now < latest)
    turn.Ask(worker, Purpose::kProbe, Method::kPing, turn.books.session.dialect().Params());
  worker.process.Doom(latest);
}

}  // namespace

void Dismiss(Turn& turn, Worker& worker, StopPlan::Cause cause) {
  worker.role = Worker::Dismissed{};
  CancelCallbacks(turn, worker);
  if (MustNotSave(turn.settings, worker)) {
    Discard(turn, worker);
  } else {
    worker.process.Stop(cause);
  }
  Proceed(turn, worker);
}

void AdvanceDepartures(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) Proceed(turn, worker);
}

void DismissRolloverCandidate(Turn& turn) {
  Worker* candidate = turn.books.successor();
  if (candidate != nullptr && turn.books.IsRolloverCandidate(*candidate)) Dismiss(turn, *candidate);
}

void Condemn(Turn& turn, Worker& worker, std::string_view why) {
  const bool in_order = HoldsData(turn.books, worker);
  worker.process.Blame(Cat(in_order ? "was stopped " : "was killed ", why));
  if (in_order) {
    if (worker.process.sound())
      turn.Log(Occurrence::kWorkerRetiring, worker, Cat("is being stopped ", why));
    worker.process.Stop(StopPlan::Cause::kReplacement);
    CancelCallbacks(turn, worker);
    Proceed(turn, worker);
  } else {
    worker.process.Kill(turn.now, turn.actions);
  }
  NoticeEnding(turn, worker);
}

void ForceOut(Turn& turn, Worker& active) {
  active.role = Worker::Active{.forced_out = true};
  Condemn(turn, active, "for a forced rollover");
}

void NoticeEnding(Turn& turn, const Worker& worker) {
  if (worker.process.sound() || turn.books.active() != &worker) return;
  turn.books.service = service::Settling{worker.id};
  turn.books.queue.RestartWaits(turn.now);
}

void CancelCallbacks(Turn& turn, const Worker& worker) {
  for (const Callbacks::Callback& callback : turn.books.callbacks.TakeAll(worker.id)) {
    turn.SendToClient(
        ComposeCancellation(callback.client_id_text, "The server that asked has ended"));
  }
}

bool HasWork(const Books& books, const Worker& worker) {
  return worker.running_calls > 0 || books.open_work.HasAny(worker.id);
}

void DismissRetired(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) {
    if (Is<Worker::Retiring>(worker.role) && worker.process.sound() &&
        !HasWork(turn.books, worker)) {
      Dismiss(turn, worker);
    }
  }
}

}  // namespace understudy
