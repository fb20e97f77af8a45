#include "core/engine/recovery/service.h"

#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/session_state.h"

namespace understudy {
namespace {

// A write must wait for a spare that is starting, so none starts while calls are coming.
constexpr Duration kQuietBeforeSpare = 1s;

void Recover(StepContext& step) {
  Engine& engine = step.engine;
  if (Worker* spare = engine.workers.spare();
      spare && spare->process.running() && !engine.workers.successor()) {
    spare->candidate()->Requisition();
  }
  if (Worker* successor = engine.workers.successor()) {
    if (!successor->outdated() && Restore(step, *successor)) Activate(step, *successor);
    return;
  }
  // Calls are waiting for saved code that is being built, so old code would start for nothing.
  const bool new_code_is_coming = engine.rollover.holds_for_save();
  if (MayStartWorker(engine) && !new_code_is_coming && !engine.holdoff.active()) {
    StartCandidate(step, engine.generations.fallback(), /*spare=*/false);
  }
}

bool WantsSpare(const Engine& engine) {
  const auto is_candidate = [](const Worker& worker) { return worker.candidate() != nullptr; };
  return engine.settings.standby && !engine.spares.renounced() &&
         engine.workers.active() != nullptr && engine.session.live() && !engine.closing.begun() &&
         engine.rollover.in<rollover::None, rollover::Waiting>() &&
         engine.upgrade.in<upgrade::None, upgrade::Overdue>() &&
         !engine.workers.Any(is_candidate) && MayStartWorker(engine) &&
         (engine.settings.stateless ||
          (engine.workers.active()->loaded() && !HoldsData(engine, *engine.workers.active()) &&
           !HasWork(engine, *engine.workers.active()) && engine.queue.empty()));
}

Instant SpareDueAt(const Engine& engine) {
  const Instant quiet_at =
      engine.settings.stateless ? Instant() : engine.workers.last_activity() + kQuietBeforeSpare;
  return std::max(quiet_at, engine.spares.not_before());
}

void RenounceSpareIfUnsafe(StepContext& step, const Worker& active) {
  const Settings& settings = step.settings;
  if (!settings.standby || settings.stateless) return;
  const bool is_known = active.tools.last_whole() || active.exposure.known() != Access::kRead;
  if (!settings.container && !(is_known && HoldsData(step.engine, active))) return;
  if (Worker* spare = step.engine.workers.spare()) Outdate(step, *spare);
  if (!step.engine.spares.Renounce()) return;
  step.Log(Occurrence::kWarning,
           Cat("keeping no spare: ",
               settings.container ? "a second container could not be killed"
                                  : "it would miss what the server's undeclared writes change",
               "; add --stateless if the server keeps nothing in memory that matters"));
}

Deadline IdleDeadline(const Engine& engine) {
  const Worker* active = engine.workers.active();
  if (!engine.settings.idle_stop || active == nullptr || HasWork(engine, *active) ||
      !engine.queue.empty() || engine.rollover.under_way() || engine.session.mid_handshake() ||
      WhyPinned(engine) || !engine.checkpoints.covers_every_call() || !engine.unjudged.empty() ||
      active->cancelled.size() > 0 || engine.callbacks.HasAny(active->id) ||
      HasResourceSubscriptions(engine.restore_log)) {
    return std::nullopt;
  }
  return After(engine.workers.last_activity(), engine.settings.idle_stop);
}

void Serve(StepContext& step) {
  Engine& engine = step.engine;
  RenounceSpareIfUnsafe(step, *engine.workers.active());
  if (IsDue(IdleDeadline(engine), step.now)) {
    step.Log(Occurrence::kWorkerRetiring, *engine.workers.active(),
             Cat("stops, having been idle for ", Spell(*step.settings.idle_stop)));
    NoteReplacement(step, *engine.workers.active(), "was stopped while idle, and started again");
    Dismiss(step, *engine.workers.active());
    engine.workers.Stop(/*gave_up=*/false);
  } else if (WantsSpare(engine) && SpareDueAt(engine) <= step.now) {
    StartCandidate(step, engine.generations.fallback(), /*spare=*/true);
  }
}

}  // namespace

void AdvanceService(StepContext& step) {
  Engine& engine = step.engine;
  Match(
      service::Phases::Phase(engine.workers.service()), [](service::Unstarted) {},
      [&](service::Serving) { Serve(step); }, [](service::AwaitingExit) {},
      [&](service::Recovering) { Recover(step); },
      [&](service::BackingOff backing_off) {
        const bool keeps_a_call_waiting = step.settings.remote && engine.queue.requests() > 0 &&
                                          backing_off.until > step.now + Holdoff::kOwnWaits.longest;
        if (backing_off.until <= step.now || engine.workers.successor() || keeps_a_call_waiting)
          engine.workers.Recover();
      },
      [&](service::Stopped) {
        if (engine.queue.requests() > 0 || engine.workers.successor()) engine.workers.Recover();
      });
}

Deadline ServiceDeadline(const Engine& engine) {
  if (const auto* backing_off = std::get_if<service::BackingOff>(&engine.workers.service())) {
    return backing_off->until;
  }
  return WantsSpare(engine) ? SpareDueAt(engine) : IdleDeadline(engine);
}

}  // namespace understudy
