#include "core/engine/recovery/probation.h"

#include "core/base/text.h"
#include "core/engine/departures.h"
#include "core/engine/outcomes.h"

namespace understudy {

namespace {

bool IsSafeToGoBack(const Engine& engine, const Generation& from, const Generation& to) {
  if (from.release->epochs) return !WhyCannotFollow(*from.release, *to.release);
  return !engine.probation.HasHeldData(from) && !engine.probation.HasHeldData(to);
}

}  // namespace

void CommitToRelease(StepContext& step, const Worker& candidate) {
  Engine& engine = step.engine;
  const Generation& fallback = engine.generations.fallback();
  if (engine.IsRolloverCandidate(candidate) && candidate.generation.release && fallback.release &&
      engine.workers.active() == nullptr && !candidate.outdated() &&
      !IsSafeToGoBack(engine, candidate.generation, fallback))
    engine.generations.set_fallback(candidate.generation);
}

void StayWith(StepContext& step, const Generation& generation, std::string_view record) {
  step.engine.generations.OnStuckWith(generation);
  step.Log(Occurrence::kWarning,
           Cat(generation.label(), " ", record,
               ", but stays, since it may have changed the server's data; `understudy rollback` "
               "goes back, at the risk that the release before misreads that data"));
}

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
  if (!IsSafeToGoBack(engine, bad, *good)) {
    StayWith(step, bad, record);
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
