#include "core/engine/recovery/hangs.h"

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/session_state.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

bool Serves(const Worker& worker) {
  return worker.process.running() && Is<Worker::Active, Worker::Retiring>(worker.role());
}

std::optional<AttendedTime> StallDeadline(const Worker& worker, const Settings& settings) {
  return worker.input.stalled_since() ? After(*worker.input.stalled_since(), settings.write_timeout)
                                      : std::nullopt;
}

void TimeOut(StepContext& step, RunningCall& running) {
  Engine& engine = step.engine;
  Worker& worker = engine.workers.at(running.worker);
  const Duration limit = *running.patience;
  if (engine.callbacks.HasAny(worker.id) || !worker.process.running()) {
    return engine.in_flight.SetTimeout(running, step.attended_now() + limit);
  }
  const Frame request = running.call.request;
  const Failure failure =
      running.garbled
          ? Failure::Unknown(Failure::Reason::kMalformedAnswer,
                             Cat("The server ", *running.garbled,
                                 ", and no proper answer to this call within ", Spell(limit)))
          : Failure::Unknown(Failure::Reason::kTimeout,
                             Cat("The server was silent about this call for ", Spell(limit),
                                 " (--request-timeout)"));
  Fail(step, Abandon(step, worker, request->id, /*timed_out=*/true), failure);
  if (request->progress_token) worker.OnTokenVoided(RequestId(request->progress_token));
  if (request->method == Method::kInitialize) {
    Condemn(step, worker, Cat("for not answering initialize within ", Spell(limit)));
  } else {
    step.NotifyWorker(worker,
                      ComposeCancellation(request->id_text.text(), "The request timed out"));
  }
}

}  // namespace

Call Abandon(StepContext& step, Worker& worker, const RequestId& id, bool timed_out) {
  const RunningCall running = TakeInFlight(step, id);
  const Call& call = running.call;
  const bool may_write = step.engine.MayBeWriting(running);
  // Older servers ignore a discovery, and are not hung for that.
  if (call.request->method == Method::kDiscover || running.ignored) return call;
  worker.cancelled.Add({call.request, call.arrival, step.attended_now(), may_write, timed_out},
                       step.settings);
  RememberCancelled(step, worker, call.request);
  return call;
}

void OnBacklog(StepContext& step, Worker& worker, ByteCount unwritten) {
  worker.input.OnBacklog(unwritten, step.attended_now());
}

void ApplyBackpressure(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    const bool paused = step.engine.attended.paused() && Serves(worker);
    if (worker.SetPaused(paused)) {
      step.actions.emplace_back(action::PauseWorker{id, paused});
    }
  }
}

void ExpireTimeouts(StepContext& step) {
  if (step.engine.attended.paused()) return;
  while (RunningCall* running = step.engine.in_flight.FindTimedOut(step.attended_now())) {
    TimeOut(step, *running);
  }
  for (auto& [id, worker] : step.engine.workers) {
    if (Serves(worker)) CheckForHang(step, worker);
    if (Serves(worker)) CheckSilence(step, worker);
    if (Serves(worker) && IsDue(StallDeadline(worker, step.settings), step.attended_now())) {
      Condemn(step, worker,
              Cat("for taking no input for ", Spell(*step.settings.write_timeout),
                  " (--write-timeout)"));
    }
  }
}

Deadline TimeoutDeadline(const Engine& engine) {
  std::optional<AttendedTime> earliest = engine.in_flight.next_timeout();
  for (const auto& [id, worker] : engine.workers) {
    if (!Serves(worker)) continue;
    KeepEarliest(earliest, HangDeadline(engine, worker));
    KeepEarliest(earliest, SilenceDeadline(engine, worker));
    KeepEarliest(earliest, StallDeadline(worker, engine.settings));
  }
  return engine.attended.ToDeadline(earliest);
}

namespace {

HangWatch::Wanted WantedOf(const Engine& engine, const Worker& worker) {
  HangWatch::Wanted wanted{std::nullopt, RunsWantedWrite(engine, worker)};
  for (const RunningCall* running : engine.in_flight.List()) {
    if (running->worker == worker.id && !running->ignored && !wanted.oldest)
      wanted.oldest = running->call.arrival;
  }
  return wanted;
}

bool HasRunUndeclaredWrite(const Engine& engine, const Worker& worker) {
  return MayHaveUnsavedData(engine, worker) &&
         !worker.exposure.IsUntouchedUpTo(worker.input.read());
}

// A ping is no reason to risk a worker's data.
bool IsAwaitedByACall(const Engine& engine, const Worker& worker) {
  return engine.queue.requests() > 0 || engine.in_flight.Any([&](const RunningCall& running) {
    return running.worker == worker.id && !running.ignored &&
           running.call.request->method != Method::kPing;
  });
}

}  // namespace

void CheckForHang(StepContext& step, Worker& worker) {
  const Engine& engine = step.engine;
  if (!IsDue(HangDeadline(engine, worker), step.attended_now())) return;
  switch (worker.cancelled.Check(step.attended_now(), WantedOf(engine, worker), step.settings)) {
    case HangWatch::Verdict::kWait:
      break;
    case HangWatch::Verdict::kPing:
      // Even a ping would fix a server's era before the client has chosen it.
      if (Is<Dialect::Unknown>(engine.session.dialect().era())) {
        worker.cancelled.OnOutput(step.attended_now(), step.settings);
      } else {
        step.Ask(worker, Purpose::kLiveness, worker.ping_method(),
                 engine.session.dialect().Params());
      }
      break;
    case HangWatch::Verdict::kCondemn:
      Condemn(step, worker, "as hung (silent since a call was cancelled)");
      break;
  }
}

std::optional<AttendedTime> HangDeadline(const Engine& engine, const Worker& worker) {
  const bool awaited = worker.cancelled.pinged() && IsAwaitedByACall(engine, worker);
  return worker.cancelled.deadline({HasRunUndeclaredWrite(engine, worker), awaited},
                                   engine.settings);
}

bool CanBeFoundHung(const Engine& engine, const Worker& worker) {
  return worker.cancelled
      .deadline({HasRunUndeclaredWrite(engine, worker), /*awaited=*/true}, engine.settings)
      .has_value();
}

void ObserveWorkers(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    if (!worker.process.running() && !worker.process.stopping())
      continue;  // Its end ends the looks.
    const bool observed = worker.process.stopping() ||
                          (worker.cancelled.pinged() && (MayHaveUnsavedData(step.engine, worker) ||
                                                         step.engine.in_flight.writes() > 0));
    if (!worker.SetObserved(observed)) continue;
    worker.input.OnUnread({});
    step.actions.emplace_back(action::ObserveWorker{id, observed});
  }
}

void OnObserved(StepContext& step, Worker& worker, const event::WorkerObserved& observed) {
  if (!worker.observed()) return;
  worker.input.OnUnread(observed.unread);
  if (observed.tree_ended) worker.process.OnTreeEnded(step.now, step.actions);
  if (!observed.wrote_file) return;
  if (worker.process.OnWroteFile(step.now))
    step.Log(Occurrence::kWarning, worker, "is still writing, and gets time to finish");
  if (HasRunUndeclaredWrite(step.engine, worker)) worker.cancelled.OnWroteFile(step.attended_now());
}

namespace {

bool MayBeCutShort(const Engine& engine, const Worker& worker) {
  const bool holds_session_state =
      worker.active() && (engine.pinned.pin() || !engine.checkpoints.covers_every_call() ||
                          !engine.setups.empty() || !engine.unjudged.empty());
  if (holds_session_state || MayHaveUnsavedData(engine, worker) ||
      engine.open_work.HasAny(worker.id) || engine.callbacks.HasAny(worker.id) ||
      worker.cancelled.size() > 0) {
    return false;
  }
  // A replay is left alone, so that a read which is merely slow does end.
  return worker.loaded() && engine.session.live() && engine.settings.max_replays > 0 &&
         !engine.in_flight.Any([&](const RunningCall& running) {
           return running.worker == worker.id && !running.ignored &&
                  (running.call.life.may_have_run() || !engine.IsFreelyRepeatable(running));
         });
}

}  // namespace

void CheckSilence(StepContext& step, Worker& worker) {
  if (!IsDue(SilenceDeadline(step.engine, worker), step.attended_now())) return;
  if (!MayBeCutShort(step.engine, worker)) {
    worker.silence.Restart(step.attended_now());
  } else if (worker.silence.pinged()) {
    Condemn(
        step, worker,
        Cat("as hung (silent for ", Spell(*step.settings.hang_timeout), ", and then to a ping)"));
  } else {
    worker.silence.OnPinged(step.attended_now());
    step.Ask(worker, Purpose::kLiveness, worker.ping_method(),
             step.engine.session.dialect().Params());
  }
}

std::optional<AttendedTime> SilenceDeadline(const Engine& engine, const Worker& worker) {
  return engine.in_flight.CountIn(worker.id) > 0 ? worker.silence.deadline(engine.settings)
                                                 : std::nullopt;
}

bool IsUnderSuspicion(const Engine& engine, const Worker& worker) {
  return worker.silence.pinged() && engine.in_flight.CountIn(worker.id) > 0;
}

}  // namespace understudy
