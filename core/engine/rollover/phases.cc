#include "core/engine/rollover/phases.h"

#include <optional>
#include <utility>

#include "core/base/variants.h"
#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/session_state.h"

namespace understudy {
namespace {

constexpr Duration kLongestWaitForRefresh = 1s;
constexpr Duration kLongestOutdatedStart = 10s;

// The session has had no worker yet, and this one's start is likely what the new code mends.
void HurryFirstWorker(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    if (worker.process.awaits_response())
      worker.process.AwaitResponse(
          step.engine.rollover.forced() ? step.now : worker.started_at + kLongestOutdatedStart);
  }
}

void Hold(StepContext& step, Rollover& rollover, const Worker& active) {
  rollover.Hold(After(step.now, step.settings.drain_timeout));
  if (const auto work = DescribeUnfinishedWork(step.engine, active); work && !rollover.forced()) {
    step.Log(Occurrence::kRolloverStage, Cat("draining: ", *work));
  }
}

// Returns true if a pin stands in the way. The rollover then waits, with no candidate.
bool YieldToPin(StepContext& step, Rollover& rollover) {
  Engine& engine = step.engine;
  const std::optional<std::string> pin = WhyPinned(engine);
  if (!pin || rollover.forced()) return false;
  DismissRolloverCandidate(step);
  rollover.Wait();
  if (engine.workers.active() == nullptr) return true;  // The pin is about to go with its worker.
  if (engine.checkpoints.retrying()) return true;
  rollover.ReleaseSaveHold();
  DeferRollover(step, Cat("the session is pinned, because ", *pin));
  return true;
}

void StartNewCode(StepContext& step, Rollover& rollover) {
  rollover.Start();
  StartCandidate(step, rollover.wanted(), /*spare=*/false);
}

void Begin(StepContext& step, Rollover& rollover) {
  Engine& engine = step.engine;
  Worker* active = engine.workers.active();
  if (YieldToPin(step, rollover)) return;
  if (active != nullptr && engine.session.initializing()) {
    if (rollover.forced()) return ForceOut(step, *active);
    return DeferRollover(step, "the client's handshake is under way");
  }
  if (active != nullptr && (StopsFirst(engine, *active) || HoldsData(engine, *active)))
    return Hold(step, rollover, *active);
  if (Worker* outdated = engine.workers.successor()) Dismiss(step, *outdated);
  if (engine.stand_in.active()) HurryFirstWorker(step);
  if (engine.workers.in<service::BackingOff, service::Stopped>()) engine.workers.Recover();
  if (MayStartWorker(engine)) StartNewCode(step, rollover);
}

// The candidate has shown that the code works, but has older data than the active worker. Another
// copy takes its place once that worker has ended.
void EndTrial(StepContext& step, Rollover& rollover, Worker& trial) {
  step.Log(Occurrence::kRolloverStage, trial, "has passed its trial, and ends unused");
  Dismiss(step, trial);
  rollover.OnTrialPassed();
  if (rollover.in<rollover::Overdue>()) return;
  rollover.Wait();
  Begin(step, rollover);
}

void OnReady(StepContext& step, Rollover& rollover, const Worker& active, const Worker& candidate) {
  const Engine& engine = step.engine;
  const bool tools_differ = engine.published.tools() &&
                            !Compare(engine.published.tools(), candidate.tools.catalog()).empty();
  if (tools_differ && engine.queue.empty() && !rollover.forced() && Announce(step, kTools)) {
    rollover.AwaitCatalogRefresh(step.now + kLongestWaitForRefresh);
    step.Log(Occurrence::kRolloverStage, "the tools differ; waiting for the client to list them");
  } else {
    Hold(step, rollover, active);
  }
}

// Force must also get past a worker that is hung over a read, or has stopped reading.
bool MustForce(const Engine& engine, const Worker& active) {
  return engine.rollover.forced() &&
         (HasWork(engine, active) || active.cancelled.size() > 0 || active.input.stalled_since());
}

void StopForSuccessor(StepContext& step, Rollover& rollover, Worker& active) {
  DismissRolloverCandidate(step);
  rollover.Wait();
  if (MustForce(step.engine, active)) return ForceOut(step, active);
  if (!step.settings.confines && step.settings.allows_copies() && !rollover.proved())
    WarnOfNoTrial(step, "this kernel has no Landlock to keep a trial copy from writing");
  step.Log(Occurrence::kWorkerRetiring, active, "stops before its successor starts");
  NoteRolloverOf(step, active);
  ReleaseState(step, active, "was replaced by force");
  Dismiss(step, active);
  step.engine.queue.RestartWaits(step.now);
}

// A worker that is unhealthy is asked for no fresh one.
bool AwaitsCheckpoint(StepContext& step, Rollover& rollover) {
  Engine& engine = step.engine;
  if (rollover.forced()) return false;
  if (rollover.in<rollover::Holding>() && rollover.OnDrained() && !rollover.renews() &&
      HasCheckpointedState(engine))
    engine.checkpoints.WantFresh();
  return engine.checkpoints.pending();
}

void Drain(StepContext& step, Rollover& rollover, Worker& active, Deadline until) {
  const Engine& engine = step.engine;
  const Reads reads = IsDue(until, step.now) ? Reads::kRepeated : Reads::kAwaited;
  if (rollover.forced() || !HasUnfinishedWork(engine, active, engine.queue.last_arrival(), reads)) {
    JudgeUnlisted(step, active);
    if (YieldToPin(step, rollover)) return;
    const bool waits = AwaitsCheckpoint(step, rollover);
    if (!waits && StopsFirst(engine, active)) return StopForSuccessor(step, rollover, active);
    if (!waits && step.engine.workers.successor() != nullptr) {
      rollover.Switch();
    } else if (!waits && MayStartWorker(engine)) {
      StartNewCode(step, rollover);
    } else if (IsDue(until, step.now)) {  // What is in the way has a deadline of its own.
      rollover.ExtendHold(After(step.now, step.settings.drain_timeout));
    }
  } else if (IsDue(until, step.now)) {
    const Arrival boundary = engine.queue.empty()
                                 ? engine.queue.last_arrival()
                                 : Arrival{NumberOf(engine.queue.front().arrival) - 1};
    rollover.LetCallsPass(boundary);
    DeferRollover(step, *DescribeUnfinishedWork(engine, active, reads));
  }
}

void Switch(StepContext& step, Rollover& rollover, Worker& active, Worker& candidate) {
  if (!Restore(step, candidate) || YieldToPin(step, rollover) || AwaitsCheckpoint(step, rollover))
    return;
  if (MustForce(step.engine, active)) return ForceOut(step, active);
  ReleaseState(step, active, "was replaced by force");
  NoteRolloverOf(step, active);
  step.engine.workers.Retire(active);
  const size_t calls = step.engine.in_flight.CountIn(active.id);
  step.Log(Occurrence::kWorkerRetiring, active,
           calls == 0 ? "is retiring" : Cat("is retiring after ", Count(calls, "call")));
  Activate(step, candidate);
}

}  // namespace

void AdvanceRollover(StepContext& step) {
  Engine& engine = step.engine;
  Rollover& rollover = engine.rollover;
  rollover.ExpireSaveHold(step.now);
  FollowTasks(step);
  if (!rollover.prepared()) return;
  if (rollover.in<rollover::Waiting>()) return Begin(step, rollover);

  Worker* active = engine.workers.active();
  Worker* candidate = engine.workers.successor();
  if (candidate != nullptr && candidate->outdated() && candidate->process.running() &&
      candidate->candidate()->in<stage::Ready, stage::Restoring>()) {
    if (engine.workers.active() == nullptr || TryCheckpoint(step, *candidate))
      EndTrial(step, rollover, *candidate);
    return;
  }
  // Only a drain can do without a candidate. In any other phase, the one that it had is lost.
  const bool drains = active != nullptr && rollover.in<rollover::Holding, rollover::Overdue>() &&
                      (StopsFirst(engine, *active) || HoldsData(engine, *active));
  // The first worker, once we stand in for it, is a candidate too, but of the old code.
  if ((candidate == nullptr || !engine.IsRolloverCandidate(*candidate)) && !drains) {
    rollover.Wait();
    return;
  }
  if (active == nullptr) return;
  Match(
      rollover::Phases::Phase(rollover.phase()), [](rollover::None) {}, [](rollover::Debouncing) {},
      [](rollover::Building) {}, [](rollover::ReadingChannel) {}, [](rollover::Waiting) {},
      [&](rollover::Starting) {
        if (candidate->candidate()->in<stage::Ready>() && candidate->process.running()) {
          OnReady(step, rollover, *active, *candidate);
        }
      },
      [&](rollover::AwaitingCatalogRefresh awaiting) {
        if (!engine.queue.empty() || awaiting.until <= step.now) Hold(step, rollover, *active);
      },
      [&](rollover::Holding holding) { Drain(step, rollover, *active, holding.until); },
      [&](rollover::Overdue overdue) {
        if (!HasUnfinishedWork(engine, *active, overdue.boundary, Reads::kRepeated))
          Hold(step, rollover, *active);
      },
      [&](rollover::Switching) { Switch(step, rollover, *active, *candidate); });
}

Deadline RolloverDeadline(const Engine& engine) {
  return Earliest(engine.rollover.deadline(engine.workers.active() != nullptr),
                  Earliest(TaskDeadline(engine), PinDeadline(engine)));
}

namespace {

// Tests of the three kinds of work, for one worker and boundary.
class Unfinished {
 public:
  Unfinished(const Engine& engine, const Worker& worker, Arrival boundary, Reads reads)
      : engine_(engine),
        worker_(worker),
        boundary_(boundary),
        stops_first_(StopsFirst(engine, worker)),
        reads_(reads) {}

  bool operator()(const RunningCall& running) const {
    const Frame& request = running.call.request;
    return running.worker == worker_.id && !running.ignored &&
           (running.call.arrival <= boundary_ || IsContinuation(request)) &&
           ((stops_first_ && !WillBeRepeated(running)) || engine_.MayBeWriting(running) ||
            !engine_.SafetyOf(request, worker_).can_finish_elsewhere());
  }

  bool operator()(const CancelledCall& cancelled) const {
    // A cancelled listen or read leaves nothing behind, even when the next worker must be alone.
    const Safety safety = engine_.SafetyOf(cancelled.request, worker_);
    return (cancelled.may_write || !safety.contract().stateless()) &&
           cancelled.arrival <= boundary_;
  }

  bool operator()(const OpenWork::Item& item) const {
    // The next round of a read can go to any worker, or be begun again.
    return item.owner == worker_.id && item.origin <= boundary_ &&
           (item.kind != OpenWork::Kind::kRound || item.may_write);
  }

 private:
  bool WillBeRepeated(const RunningCall& running) const {
    return reads_ == Reads::kRepeated &&
           running.call.life.replays() < engine_.settings.max_replays &&
           engine_.IsFreelyRepeatable(running);
  }

  const Engine& engine_;
  const Worker& worker_;
  Arrival boundary_;
  bool stops_first_;
  Reads reads_;
};

}  // namespace

bool StopsFirst(const Engine& engine, const Worker& active) {
  if (!engine.settings.allows_copies() || engine.rollover.proved()) return true;
  // No trial may start unconfined, beside a worker that is loading, or beside a write that force
  // will not await.
  return (engine.settings.needs_one_writer() && !active.loaded()) ||
         (HoldsData(engine, active) &&
          (!engine.settings.confines ||
           (engine.rollover.forced() && IsAnyWriteRunning(engine, active))));
}

bool HasUnfinishedWork(const Engine& engine, const Worker& active, Arrival boundary, Reads reads) {
  const Unfinished unfinished(engine, active, boundary, reads);
  return engine.inquiry.IsWith(active.id) || engine.in_flight.Any(unfinished) ||
         active.cancelled.FindIf(unfinished) != nullptr ||
         engine.open_work.FindIf(unfinished) != nullptr;
}

std::optional<std::string> DescribeUnfinishedWork(const Engine& engine, const Worker& active,
                                                  Reads reads) {
  const Unfinished unfinished(engine, active, engine.queue.last_arrival(), reads);
  for (const RunningCall* running : engine.in_flight.List()) {
    if (unfinished(*running)) return Cat(LabelOf(running->call.request), " is still running");
  }
  if (engine.inquiry.IsWith(active.id)) return "a call is in doubt";
  if (const CancelledCall* cancelled = active.cancelled.FindIf(unfinished)) {
    return Cat(LabelOf(cancelled->request), " was cancelled, but may still be running");
  }
  if (const OpenWork::Item* item = engine.open_work.FindIf(unfinished)) {
    if (item->kind == OpenWork::Kind::kSignIn) return "a sign-in in the browser is still open";
    return item->kind == OpenWork::Kind::kTask ? "a task is still open"
                                               : "a multi-round call awaits the client's input";
  }
  return std::nullopt;
}

namespace {

bool IsDraining(const Engine& engine) {
  return engine.workers.active() != nullptr &&
         engine.rollover.in<rollover::Holding, rollover::Overdue>();
}

}  // namespace

void FollowTasks(StepContext& step) {
  if (!IsDraining(step.engine)) return;
  Worker& active = *step.engine.workers.active();
  const auto question = step.engine.open_work.TakeQuestion(
      active.id, step.engine.in_flight.CountIn(active.id) > 0, step.now);
  if (!question) return;
  active.asked.Forget(Purpose::kTask);
  step.Ask(
      active, Purpose::kTask, question->method,
      step.engine.session.dialect().ParamsWith(JsonObject().Json("taskId", question->task_id)));
}

void OnTaskQuestionAnswered(StepContext& step, const Frame& response) {
  Engine& engine = step.engine;
  const bool modern = Is<Dialect::Modern>(engine.session.dialect().era());
  if (auto task = engine.open_work.OnQuestionAnswered(response, modern, step.now))
    engine.finished_tasks.Keep(*std::move(task));
}

Deadline TaskDeadline(const Engine& engine) {
  return IsDraining(engine) ? engine.open_work.QuestionDeadline(engine.workers.active()->id)
                            : std::nullopt;
}

}  // namespace understudy
