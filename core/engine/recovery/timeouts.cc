#include "core/engine/recovery/timeouts.h"

#include "core/engine/answers.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/silence.h"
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

}  // namespace understudy
