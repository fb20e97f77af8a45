#include "core/engine/recovery/on_stop.h"

#include "core/base/text.h"

namespace understudy {
namespace {

void EndOnStop(StepContext& step, WorkerId worker, const std::optional<std::string>& failure) {
  if (!step.engine.on_stop.End(worker)) return;
  if (failure)
    step.Log(Occurrence::kWarning, Cat("--on-stop for worker ", NumberOf(worker), " ", *failure));
  if (step.engine.workers.active() == nullptr) step.engine.queue.RestartWaits(step.now);
}

}  // namespace

void BeginOnStop(StepContext& step, WorkerId worker) {
  if (!step.settings.runs_on_stop) return;
  step.engine.on_stop.Begin(worker, step.now + step.settings.on_stop_timeout());
  step.actions.emplace_back(action::RunOnStop{worker});
}

void FinishOnStop(StepContext& step, const event::OnStopFinished& finished) {
  EndOnStop(step, finished.worker, finished.failure);
}

void ExpireOnStop(StepContext& step) {
  while (const std::optional<WorkerId> worker = step.engine.on_stop.FindOverdue(step.now)) {
    step.actions.emplace_back(action::KillOnStop{*worker});
    EndOnStop(step, *worker,
              Cat("was killed after ", Spell(step.settings.on_stop_timeout()), " (--stop-grace)"));
  }
}

}  // namespace understudy
