#include "core/engine/recovery/probation.h"

#include "core/base/text.h"
#include "core/engine/departures.h"
#include "core/engine/outcomes.h"

namespace understudy {

bool JudgeRelease(StepContext& step, const Worker& lost, const FailureReport& report) {
  Engine& engine = step.engine;
  const Generation& bad = lost.generation;
  // A release that crashes is better than one that has been deleted.
  if (const std::optional<Generation> given_up = engine.probation.OnFailedToGoBack(bad)) {
    step.Log(Occurrence::kWarning,
             Cat(bad.label(), " no longer starts; staying with ", given_up->label()));
    engine.generations.set_fallback(*given_up);
    engine.notices.TakeWentBack();
    return true;
  }
  const std::optional<Generation> good = engine.probation.OnLoss(bad, step.now);
  if (!good) return false;
  const std::string record =
      Cat("was lost ", Count(Probation::kLosses, "time"), " within ", Spell(Probation::kWindow));
  if (const auto obstacle = WhyCannotFollow(*bad.release, *good->release)) {
    step.Log(Occurrence::kWarning, Cat(bad.label(), " ", record, ", but there is no going back to ",
                                       good->label(), ": ", *obstacle));
    return false;
  }

  const std::string reason = Cat("it ", record, " (last, ", report.what, ")");
  if (engine.rollover.prepared() && engine.rollover.wanted().release == bad.release)
    DropRollover(step, reason);
  for (auto& [id, worker] : engine.workers) {
    if (worker.candidate() != nullptr && worker.generation.release == bad.release)
      Dismiss(step, worker);
  }
  engine.probation.GoBack();
  engine.generations.set_fallback(*good);
  engine.generations.Reject({bad.name(), reason, report.output}, /*remember=*/true);
  engine.spares.OnNewCode();
  ++engine.counters.rejections;
  step.Log(Occurrence::kRolloverRejected,
           Cat("rejected ", bad.label(), ": ", reason, "; going back to ", good->label()));
  engine.notices.OnWentBack(
      Cat("The server's new release ", record,
          ", so it was rejected, and this session went back to the previous release."));
  return true;
}

}  // namespace understudy
