#include "core/engine/recovery/hangs.h"

#include "core/engine/copies.h"
#include "core/engine/departures.h"

namespace understudy {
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
    case HangWatch::Verdict::kProbe:
      // Even a ping would fix a server's era before the client has chosen it.
      if (Is<Dialect::Unknown>(engine.session.dialect().era())) {
        worker.cancelled.OnOutput(step.attended_now(), step.settings);
      } else {
        step.Ask(worker, Purpose::kProbe, worker.probe(), engine.session.dialect().Params());
      }
      break;
    case HangWatch::Verdict::kCondemn:
      Condemn(step, worker, "as hung (silent since a call was cancelled)");
      break;
  }
}

std::optional<AttendedTime> HangDeadline(const Engine& engine, const Worker& worker) {
  const bool awaited = worker.cancelled.probing() && IsAwaitedByACall(engine, worker);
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
                          (worker.cancelled.probing() && (MayHaveUnsavedData(step.engine, worker) ||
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

}  // namespace understudy
