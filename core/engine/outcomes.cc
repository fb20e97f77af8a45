#include "core/engine/outcomes.h"

#include <utility>

#include "core/base/last_words.h"
#include "core/engine/answers.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/stand_in.h"

namespace understudy {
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
  engine.loop_guard.OnReloadEnded(step.now);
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
  step.engine.loop_guard.OnReloadEnded(step.now);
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
