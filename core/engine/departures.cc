#include "core/engine/departures.h"

#include <utility>
#include <vector>

#include "core/base/last_words.h"
#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr size_t kMostRetiring = 4;

void Proceed(StepContext& step, Worker& worker) {
  const Engine& engine = step.engine;
  Process& process = worker.process;
  if (process.stopping()) {
    const bool awaited = engine.queue.requests() > 0 || engine.in_flight.CountIn(worker.id) > 0;
    process.Proceed(
        {.copy_loads = worker.served() && AnotherCopyLoads(engine, worker),
         .writing = worker.cancelled.may_be_writing() || RunsWantedWrite(engine, worker),
         .awaited = awaited && !engine.closing.stopping()},
        step.now, step.actions);
  } else if (process.doomed() && (worker.loaded() || IsDue(process.deadline(), step.now))) {
    process.Kill(step.now, step.actions);
  }
}

void AskForASignOfLife(StepContext& step, Worker& worker) {
  step.Ask(worker, Purpose::kLiveness, worker.ping_method(),
           step.engine.session.dialect().Params());
}

// A server that is ended while it loads may leave its store half rewritten. Returns how long to
// wait for the answer that shows that it has loaded.
Instant AwaitLoad(StepContext& step, Worker& worker) {
  const Instant latest =
      worker.started_at + step.engine.time_to_start().value_or(kDefaultStartupTimeout);
  if (worker.input.sent().value == 0 && step.now < latest) AskForASignOfLife(step, worker);
  return latest;
}

// A server with one thread sees the end of its input only after its load, or the call in hand.
void LetItCatchUp(StepContext& step, Worker& worker) {
  if (!step.settings.needs_one_writer() || !worker.process.running()) return;
  if (!worker.loaded()) return worker.process.AwaitResponse(AwaitLoad(step, worker));
  const bool is_busy = step.engine.in_flight.CountIn(worker.id) + worker.cancelled.size() > 0;
  if (is_busy && MayHaveUnsavedData(step.engine, worker)) {
    AskForASignOfLife(step, worker);
    worker.process.AwaitResponse(step.now + StopPlan::kLongestAwaitedSave);
  }
}

}  // namespace

void Dismiss(StepContext& step, Worker& worker, StopPlan::Cause cause) {
  step.engine.workers.Dismiss(worker);
  CancelCallbacks(step, worker);
  if (IsOutdatedByRival(step.engine, worker)) worker.Outdate();
  if (worker.outdated()) {
    worker.process.Doom(worker.loaded() ? step.now : AwaitLoad(step, worker));
  } else {
    if (cause == StopPlan::Cause::kReplacement) LetItCatchUp(step, worker);
    worker.process.Stop(cause);
  }
  Proceed(step, worker);
}

void Expose(StepContext& step, Worker& active, const Frame& request, const Safety& safety) {
  active.exposure.OnSent(request, active.input.sent(), safety, active.tools);
  if (safety.may_write()) active.process.OnWrite(step.now);
  if (safety.access() != Access::kUndeclaredWrite || !step.settings.needs_one_writer()) return;
  for (auto& [id, other] : step.engine.workers) {
    if (other.candidate() != nullptr) Outdate(step, other);
  }
}

void Outdate(StepContext& step, Worker& candidate) {
  candidate.Outdate();
  if (candidate.candidate()->spare()) Dismiss(step, candidate);
}

void AdvanceDepartures(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) Proceed(step, worker);
}

void ExpireStops(StepContext& step) {
  AdvanceDepartures(step);
  for (auto& [id, worker] : step.engine.workers) worker.process.OnTick(step.now, step.actions);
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
  if (worker.predates_save() || step.engine.rollover.requested())
    step.engine.setups.OnRestartAsked();
  NoteReplacement(step, worker,
                  worker.predates_save() ? "was restarted because a file was saved"
                                         : "was restarted for a rollover");
}

void OnPipeClosed(StepContext& step, Worker& worker) {
  if (!worker.process.running()) return;
  // It is past its load by now, and can give no answer to show it.
  if (worker.outdated()) {
    worker.process.Kill(step.now, step.actions);
  } else {
    worker.process.Stop(StopPlan::Cause::kReplacement);
  }
  NoticeEnding(step, worker);
}

void OnExited(StepContext& step, Worker& worker, const event::WorkerExited& exit) {
  if (exit.left_children && exit.code == 0 && exit.signal == 0 && !worker.outdated())
    worker.process.Stop(StopPlan::Cause::kReplacement);
  worker.process.OnExited(exit, step.now, step.actions);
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
           return running.worker == worker.id && running.sent.may_write &&
                  running.offset < worker.input.read();
         });
}

void DismissRetired(StepContext& step) {
  const Engine& engine = step.engine;
  const Worker* active = engine.workers.active();
  const bool write_waits =
      engine.workers.size() > 1 && active != nullptr && !engine.queue.empty() &&
      engine.queue.front().is_request() && engine.settings.needs_one_writer() &&
      engine.SafetyOf(engine.queue.front().request, *active).access() == Access::kUndeclaredWrite;
  std::vector<Worker*> busy;
  for (auto& [id, worker] : step.engine.workers) {
    if (!Is<Worker::Retiring>(worker.role()) || !worker.process.running()) continue;
    if (HasWork(engine, worker) && !write_waits) {
      busy.push_back(&worker);
    } else {
      Dismiss(step, worker);
    }
  }
  if (busy.size() > kMostRetiring)
    Condemn(step, *busy.front(), Cat("as the oldest of ", busy.size(), " replaced workers"));
}

namespace {

using Verdict = action::RolloverOutcome::Verdict;

void AnswerTickets(StepContext& step, Verdict verdict, const std::string& detail) {
  Rollover& rollover = step.engine.rollover;
  for (const Ticket ticket : rollover.TakeTickets()) {
    step.Report({ticket, verdict, rollover.wanted().name(), detail});
  }
}

void EndRollover(StepContext& step, Verdict verdict, const std::string& detail) {
  Engine& engine = step.engine;
  DismissRolloverCandidate(step);
  AnswerTickets(step, verdict, detail);
  engine.rollover.End();
  engine.loop_guard.OnRolloverEnded(step.now);
}

Backoff::Patience PatienceNow(const Engine& engine) {
  using Patience = Backoff::Patience;
  if (engine.queue.requests() == 0)
    return engine.settings.remote && HasSubscriptions(engine.restore_log) ? Patience::kForListeners
                                                                          : Patience::kUsual;
  if (engine.settings.remote) return Patience::kForCalls;
  // A developer's session opens even if the server never does, so only a busy port is waited for.
  const std::optional<FailureReport>& outage = engine.failures.outage();
  const bool opening = !engine.stand_in.over() && !engine.stand_in.active() &&
                       (!engine.settings.develops() ||
                        (outage && LastWords(outage->output).cause() == Complaint::kConflict));
  return opening ? Patience::kOpening : Patience::kUsual;
}

}  // namespace

void CompleteRollover(StepContext& step) {
  Engine& engine = step.engine;
  if (engine.rollover.renews()) return EndUnchanged(step);
  ++engine.counters.rollovers;
  engine.generations.Forgive(engine.rollover.wanted().name());
  step.Log(Occurrence::kRolloverActivated,
           Cat("rolled over to ", engine.rollover.wanted().label()));
  EndRollover(step, Verdict::kActivated, {});
}

void EndUnchanged(StepContext& step) { EndRollover(step, Verdict::kActivated, {}); }

void RejectRollover(StepContext& step, std::string reason, std::string output) {
  Engine& engine = step.engine;
  if (engine.rollover.renews()) {  // The code is not to blame.
    engine.failures.OnFailure({reason, std::move(output)});
    return DropRollover(step, reason);
  }
  const Generation wanted = engine.rollover.wanted();
  ++engine.counters.rejections;
  step.Log(Occurrence::kRolloverRejected, Cat("rejected ", wanted.label(), ": ", reason));
  EndRollover(step, Verdict::kRejected, reason);
  engine.failures.OnFailure({reason, output});
  engine.generations.Reject({wanted.name(), std::move(reason), std::move(output)},
                            /*remember=*/wanted.release.has_value());
}

void DropRollover(StepContext& step, const std::string& reason) {
  EndRollover(step, Verdict::kRejected, reason);
}

void DeferRollover(StepContext& step, const std::string& blocker) {
  Rollover& rollover = step.engine.rollover;
  if (rollover.Defer(blocker)) {
    step.Log(Occurrence::kRolloverDeferred,
             Cat("deferred ", rollover.wanted().label(), ": ", blocker));
  }
  AnswerTickets(step, Verdict::kDeferred, blocker);
  step.engine.loop_guard.OnRolloverEnded(step.now);
}

void WarnOfNoTrial(StepContext& step, std::string_view why) {
  if (!step.engine.rollover.TakeTurnToWarnOfNoTrial()) return;
  step.Log(Occurrence::kWarning,
           Cat(why,
               ", so the old worker stops first, and there is no fallback if the new code is "
               "broken; --build can check the code beforehand"));
}

void ScheduleRestart(StepContext& step, bool was_healthy) {
  Engine& engine = step.engine;
  engine.workers.ScheduleRestart(was_healthy, PatienceNow(engine), step.now);
  if (engine.workers.in<service::Stopped>()) {
    const std::string count = Count(engine.workers.failures_in_a_row(), "time");
    step.Log(Occurrence::kGaveUp,
             Cat("the server failed ", count,
                 " in a row; the next call, change or rollover tries once more"));
    AdvanceStandIn(step);
    FailQueue(step, Unavailable(step, Cat("The server has failed ", count, " in a row")));
  } else if (const auto* backing_off =
                 std::get_if<service::BackingOff>(&engine.workers.service())) {
    step.Log(Occurrence::kBackingOff,
             Cat("starting the next worker in ", Spell(backing_off->until - step.now)));
  }
}

void Abort(StepContext& step, int exit_status, const std::string& reason) {
  step.Log(Occurrence::kFatal, reason);
  step.engine.failures.OnOutage({reason, {}});
  step.engine.workers.Stop(/*gave_up=*/true);
  step.engine.closing.Abort(exit_status, step.now);
}

}  // namespace understudy
