#include "core/engine/rollover/phases.h"

#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/outcomes.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/takeover.h"
#include "core/engine/rollover/drain.h"

namespace understudy {
namespace {

constexpr Duration kLongestWaitForRefresh = 1s;

void Hold(StepContext& step, Rollover& rollover, const Worker& active) {
  rollover.phase = Rollover::Holding{After(step.now, step.settings.drain_timeout)};
  if (const auto work = DescribeUnfinishedWork(step.engine, active); work && !rollover.force) {
    step.Log(Occurrence::kRolloverStage, Cat("draining: ", *work));
  }
}

// Returns true if a pin stands in the way. The rollover then waits, with no candidate.
bool YieldToPin(StepContext& step, Rollover& rollover) {
  Engine& engine = step.engine;
  if (!engine.memory.pin || rollover.force) return false;
  DismissRolloverCandidate(step);
  rollover.phase = Rollover::Waiting{};
  if (engine.active() == nullptr) return true;  // The pin is about to go with its worker.
  rollover.save_hold.reset();
  DeferRollover(step, Cat("the session is pinned, because ", engine.memory.pin->cause));
  return true;
}

void StartNewCode(StepContext& step, Rollover& rollover) {
  rollover.blocker.clear();
  rollover.phase = Rollover::Starting{};
  StartCandidate(step, rollover.wanted, /*spare=*/false);
}

void Begin(StepContext& step, Rollover& rollover) {
  Engine& engine = step.engine;
  Worker* active = engine.active();
  if (YieldToPin(step, rollover)) return;
  if (active != nullptr && engine.session.mid_handshake()) {
    if (rollover.force) return ForceOut(step, *active);
    return DeferRollover(step, "the client's handshake is under way");
  }
  if (active != nullptr && (StopsFirst(engine, *active) || HoldsData(engine, *active)))
    return Hold(step, rollover, *active);
  if (Worker* outdated = engine.successor()) Dismiss(step, *outdated);
  if (Is<service::BackingOff, service::Stopped>(engine.service))
    engine.service = service::Recovering{};
  if (MayStartWorker(engine)) StartNewCode(step, rollover);
}

// The candidate has shown that the code works, but has older data than the active worker. Another
// copy takes its place once that worker has ended.
void EndTrial(StepContext& step, Rollover& rollover, Worker& trial) {
  step.Log(Occurrence::kRolloverStage, trial, "has passed its trial, and ends unused");
  Dismiss(step, trial);
  rollover.proved = true;
  if (Is<Rollover::Overdue>(rollover.phase)) return;
  rollover.phase = Rollover::Waiting{};
  Begin(step, rollover);
}

void OnReady(StepContext& step, Rollover& rollover, const Worker& active, const Worker& candidate) {
  const Engine& engine = step.engine;
  const bool tools_differ =
      engine.published.tools && !Compare(engine.published.tools, candidate.tools.catalog()).empty();
  if (tools_differ && engine.queue.empty() && !rollover.force && Announce(step, kTools)) {
    rollover.announced = true;
    rollover.phase = Rollover::AwaitingCatalogRefresh{step.now + kLongestWaitForRefresh};
    step.Log(Occurrence::kRolloverStage, "the tools differ; waiting for the client to list them");
  } else {
    Hold(step, rollover, active);
  }
}

// Force must also get past a worker that is hung over a read, or has stopped reading.
bool MustForce(const Engine& engine, const Worker& active) {
  return engine.rollover->force &&
         (HasWork(engine, active) || active.cancelled.size() > 0 || active.stalled_since);
}

void StopForSuccessor(StepContext& step, Rollover& rollover, Worker& active) {
  DismissRolloverCandidate(step);
  rollover.phase = Rollover::Waiting{};
  if (MustForce(step.engine, active)) return ForceOut(step, active);
  step.Log(Occurrence::kWorkerRetiring, active, "stops before its successor starts");
  ReleasePin(step, active, "was replaced by force");
  Dismiss(step, active);
  step.engine.service = service::Recovering{};
  step.engine.queue.RestartWaits(step.now);
}

void Drain(StepContext& step, Rollover& rollover, Worker& active, Deadline until) {
  const Engine& engine = step.engine;
  if (rollover.force || !HasUnfinishedWork(engine, active, engine.last_arrival)) {
    JudgeUnlisted(step, active);
    if (YieldToPin(step, rollover)) return;
    if (StopsFirst(engine, active)) return StopForSuccessor(step, rollover, active);
    if (step.engine.successor() != nullptr) {
      rollover.phase = Rollover::Switching{};
    } else if (MayStartWorker(engine)) {
      StartNewCode(step, rollover);
    } else if (IsDue(until, step.now)) {  // The copy in the way has a deadline of its own.
      rollover.phase = Rollover::Holding{After(step.now, step.settings.drain_timeout)};
    }
  } else if (IsDue(until, step.now)) {
    const Arrival boundary = engine.queue.empty()
                                 ? engine.last_arrival
                                 : Arrival{NumberOf(engine.queue.front().arrival) - 1};
    rollover.phase = Rollover::Overdue{boundary};
    rollover.save_hold.reset();
    DeferRollover(step, *DescribeUnfinishedWork(engine, active));
  }
}

void Switch(StepContext& step, Rollover& rollover, Worker& active, Worker& candidate) {
  if (!Restore(step, candidate) || YieldToPin(step, rollover)) return;
  if (MustForce(step.engine, active)) return ForceOut(step, active);
  ReleasePin(step, active, "was replaced by force");
  active.role = Worker::Retiring{};
  step.Log(Occurrence::kWorkerRetiring, active,
           active.running_calls == 0
               ? "is retiring"
               : Cat("is retiring after ", Count(active.running_calls, "call")));
  Activate(step, candidate);
}

}  // namespace

void AdvanceRollover(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.rollover) return;
  Rollover& rollover = *engine.rollover;
  if (rollover.save_hold && IsDue(rollover.save_hold->until, step.now)) rollover.save_hold.reset();
  if (!rollover.prepared()) return;
  if (Is<Rollover::Waiting>(rollover.phase)) return Begin(step, rollover);

  Worker* active = engine.active();
  Worker* candidate = engine.successor();
  if (candidate != nullptr && candidate->outdated && candidate->process.running() &&
      Is<Candidate::Ready, Candidate::Restoring>(candidate->candidate()->stage)) {
    return EndTrial(step, rollover, *candidate);
  }
  // Only a drain can do without a candidate. In any other phase, the one that it had is lost.
  const bool drains = active != nullptr &&
                      Is<Rollover::Holding, Rollover::Overdue>(rollover.phase) &&
                      (StopsFirst(engine, *active) || HoldsData(engine, *active));
  if (candidate == nullptr && !drains) {
    rollover.phase = Rollover::Waiting{};
    return;
  }
  if (active == nullptr) return;
  Match(
      Rollover::Phase(rollover.phase), [](Rollover::Debouncing) {}, [](Rollover::Building) {},
      [](Rollover::ReadingChannel) {}, [](Rollover::Waiting) {},
      [&](Rollover::Starting) {
        if (Is<Candidate::Ready>(candidate->candidate()->stage) && candidate->process.running()) {
          OnReady(step, rollover, *active, *candidate);
        }
      },
      [&](Rollover::AwaitingCatalogRefresh awaiting) {
        if (!engine.queue.empty() || awaiting.until <= step.now) Hold(step, rollover, *active);
      },
      [&](Rollover::Holding holding) { Drain(step, rollover, *active, holding.until); },
      [&](Rollover::Overdue overdue) {
        if (!HasUnfinishedWork(engine, *active, overdue.boundary)) Hold(step, rollover, *active);
      },
      [&](Rollover::Switching) { Switch(step, rollover, *active, *candidate); });
}

Deadline RolloverDeadline(const Engine& engine) {
  if (!engine.rollover) return std::nullopt;
  const Rollover& rollover = *engine.rollover;
  Deadline deadline = rollover.save_hold ? rollover.save_hold->until : std::nullopt;
  if (Is<Rollover::Debouncing>(rollover.phase)) KeepEarliest(deadline, Deadline(rollover.quiet_at));
  if (engine.active() == nullptr) return deadline;
  if (const auto* awaiting = std::get_if<Rollover::AwaitingCatalogRefresh>(&rollover.phase)) {
    KeepEarliest(deadline, Deadline(awaiting->until));
  } else if (const auto* holding = std::get_if<Rollover::Holding>(&rollover.phase)) {
    KeepEarliest(deadline, holding->until);
  }
  return deadline;
}

}  // namespace understudy
