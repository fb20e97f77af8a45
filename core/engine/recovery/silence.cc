#include "core/engine/recovery/silence.h"

#include "core/base/text.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"

namespace understudy {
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
                  (running.call.may_have_run() || !engine.IsFreelyRepeatable(running));
         });
}

}  // namespace

void CheckSilence(StepContext& step, Worker& worker) {
  if (!IsDue(SilenceDeadline(step.engine, worker), step.attended_now())) return;
  if (!MayBeCutShort(step.engine, worker)) {
    worker.silence.Restart(step.attended_now());
  } else if (worker.silence.probing()) {
    Condemn(
        step, worker,
        Cat("as hung (silent for ", Spell(*step.settings.hang_timeout), ", and then to a probe)"));
  } else {
    worker.silence.OnProbed(step.attended_now());
    step.Ask(worker, Purpose::kProbe, worker.probe(), step.engine.session.dialect().Params());
  }
}

std::optional<AttendedTime> SilenceDeadline(const Engine& engine, const Worker& worker) {
  return engine.in_flight.CountIn(worker.id) > 0 ? worker.silence.deadline(engine.settings)
                                                 : std::nullopt;
}

bool IsUnderSuspicion(const Engine& engine, const Worker& worker) {
  return worker.silence.probing() && engine.in_flight.CountIn(worker.id) > 0;
}

}  // namespace understudy
