#include "core/engine/departures.h"

#include <vector>

#include "core/engine/copies.h"
#include "core/wire/compose.h"

namespace understudy {

namespace {

constexpr size_t kMostRetiring = 4;

// A container would outlive the kill, and has no other copy whose data it could overwrite.
bool MustNotSave(const Settings& settings, const Worker& worker) {
  return settings.needs_one_writer() && !settings.container &&
         (!worker.served() || worker.outdated() ||
          (!worker.loaded() && worker.input.sent().value == 0));
}

void Proceed(StepContext& step, Worker& worker) {
  const Engine& engine = step.engine;
  Process& process = worker.process;
  if (process.stopping()) {
    process.Proceed(
        {.copy_loads = AnotherCopyLoads(engine, worker),
         .writing = worker.cancelled.may_be_writing() || RunsWantedWrite(engine, worker)},
        step.now, step.actions);
  } else if (process.doomed() && ((worker.loaded() && engine.in_flight.CountIn(worker.id) == 0) ||
                                  IsDue(process.deadline(), step.now))) {
    process.Kill(step.now, step.actions);
  }
}

// A server that is killed while it loads may leave its store half rewritten.
void Discard(StepContext& step, Worker& worker) {
  const Instant latest = (worker.loaded() ? step.now : worker.started_at) +
                         step.engine.time_to_start().value_or(kDefaultStartupTimeout);
  // Any answer shows that it has loaded, so it must have been asked something.
  if (!worker.loaded() && worker.input.sent().value == 0 && step.now < latest)
    step.Ask(worker, Purpose::kProbe, Method::kPing, step.engine.session.dialect().Params());
  worker.process.Doom(latest);
}

}  // namespace

void Dismiss(StepContext& step, Worker& worker, StopPlan::Cause cause) {
  step.engine.workers.Dismiss(worker);
  CancelCallbacks(step, worker);
  if (MustNotSave(step.settings, worker)) {
    Discard(step, worker);
  } else {
    worker.process.Stop(cause);
  }
  Proceed(step, worker);
}

void Expose(StepContext& step, Worker& active, const Frame& request, const Safety& safety) {
  active.exposure.OnSent(request, active.input.sent(), safety, active.tools);
  for (auto& [id, other] : step.engine.workers) {
    if (&other == &active || !Outdates(step.engine, safety.access(), other)) continue;
    other.Outdate();
    if (other.candidate() != nullptr && other.candidate()->spare()) Dismiss(step, other);
  }
}

void AdvanceDepartures(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) Proceed(step, worker);
}

void DismissRolloverCandidate(StepContext& step) {
  Worker* candidate = step.engine.workers.successor();
  if (candidate != nullptr && step.engine.IsRolloverCandidate(*candidate))
    Dismiss(step, *candidate);
}

void Condemn(StepContext& step, Worker& worker, std::string_view why) {
  const bool in_order = HoldsData(step.engine, worker);
  worker.process.Blame(Cat(in_order ? "was stopped " : "was killed ", why));
  if (in_order) {
    if (worker.process.running())
      step.Log(Occurrence::kWorkerRetiring, worker, Cat("is being stopped ", why));
    worker.process.Stop(StopPlan::Cause::kReplacement);
    CancelCallbacks(step, worker);
    Proceed(step, worker);
  } else {
    worker.process.Kill(step.now, step.actions);
  }
  NoticeEnding(step, worker);
}

void ForceOut(StepContext& step, Worker& active) {
  step.engine.workers.MarkForcedOut(active);
  NoteRolloverOf(step, active);
  Condemn(step, active, "for a forced rollover");
}

void NoteReplacement(StepContext& step, const Worker& worker, std::string_view how) {
  if (!step.settings.stateless && worker.exposure.has_undeclared_call())
    step.engine.notices.OnReplacement(std::string(how));
}

void NoteRolloverOf(StepContext& step, const Worker& worker) {
  if (const std::optional<Symptom> symptom = worker.health.symptom()) {
    ++step.engine.counters.unhealthy_workers;
    return step.engine.notices.OnReplacement(
        Cat("was restarted because ", DescribeSymptom(step.settings, *symptom)));
  }
  NoteReplacement(step, worker,
                  worker.predates_save() ? "was restarted because a file was saved"
                                         : "was restarted for a rollover");
}

void OnPipeClosed(StepContext& step, Worker& worker) {
  if (!worker.process.running()) return;
  // One that never served is past its load by now, and can give no answer to show it.
  if (MustNotSave(step.settings, worker)) {
    worker.process.Kill(step.now, step.actions);
  } else {
    worker.process.Stop(StopPlan::Cause::kReplacement);
  }
  NoticeEnding(step, worker);
}

void NoticeEnding(StepContext& step, const Worker& worker) {
  if (step.engine.workers.NoticeEnding(worker)) step.engine.queue.RestartWaits(step.now);
}

void CancelCallbacks(StepContext& step, const Worker& worker) {
  for (const Callbacks::Callback& callback : step.engine.callbacks.TakeAll(worker.id)) {
    step.SendToClient(
        ComposeCancellation(callback.client_id_text, "The server that asked has ended"));
  }
}

bool HasWork(const Engine& engine, const Worker& worker) {
  return engine.in_flight.CountIn(worker.id) > 0 || engine.open_work.HasAny(worker.id) ||
         engine.inquiry.IsWith(worker.id);
}

bool RunsWantedWrite(const Engine& engine, const Worker& worker) {
  return engine.open_work.IsWriting(worker.id) ||
         engine.in_flight.Any([&](const RunningCall& running) {
           return running.worker == worker.id && running.may_write &&
                  running.offset < worker.input.read();
         });
}

void DismissRetired(StepContext& step) {
  std::vector<Worker*> busy;
  for (auto& [id, worker] : step.engine.workers) {
    if (!Is<Worker::Retiring>(worker.role()) || !worker.process.running()) continue;
    if (HasWork(step.engine, worker)) {
      busy.push_back(&worker);
    } else {
      Dismiss(step, worker);
    }
  }
  if (busy.size() > kMostRetiring)
    Condemn(step, *busy.front(), Cat("as the oldest of ", busy.size(), " replaced workers"));
}

}  // namespace understudy
