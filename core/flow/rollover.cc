#include "core/flow/rollover.h"

#include "core/flow/answers.h"
#include "core/flow/candidates.h"
#include "core/flow/copies.h"
#include "core/flow/departures.h"
#include "core/flow/drain.h"
#include "core/flow/memory.h"
#include "core/flow/outcomes.h"
#include "core/flow/takeover.h"

namespace understudy {
namespace {

constexpr Duration kLongestWaitForRefresh = 1s;

void Hold(Turn& turn, Rollover& rollover, const Worker& active) {
  rollover.phase = Rollover::Holding{After(turn.now, turn.settings.drain_timeout)};
  if (const auto work = DescribeUnfinishedWork(turn.books, active); work && !rollover.force) {
    turn.Log(Occurrence::kRolloverStage, Cat("draining: ", *work));
  }
}

// Returns true if a pin stands in the way. The rollover then waits, with no candidate.
bool YieldToPin(Turn& turn, Rollover& rollover) {
  Books& books = turn.books;
  if (!books.memory.pin || rollover.force) return false;
  DismissRolloverCandidate(turn);
  rollover.phase = Rollover::Waiting{};
  if (books.active() == nullptr) return true;  // The pin is about to go with its worker.
  rollover.save_hold.reset();
  DeferRollover(turn, Cat("the session is pinned, because ", books.memory.pin->cause));
  return true;
}

void StartNewCode(Turn& turn, Rollover& rollover) {
  rollover.blocker.clear();
  rollover.phase = Rollover::Starting{};
  StartCandidate(turn, rollover.wanted, /*spare=*/false);
}

void Begin(Turn& turn, Rollover& rollover) {
  Books& books = turn.books;
  Worker* active = books.active();
  if (YieldToPin(turn, rollover)) return;
  if (active != nullptr && books.session.mid_handshake()) {
    if (rollover.force) return ForceOut(turn, *active);
    return DeferRollover(turn, "the client's handshake is under way");
  }
  if (active != nullptr && (StopsFirst(books, *active) || HoldsData(books, *active)))
    return Hold(turn, rollover, *active);
  if (Worker* outdated = books.successor()) Dismiss(turn, *outdated);
  if (Is<service::BackingOff, service::Stopped>(books.service))
    books.service = service::Recovering{};
  if (MayStartWorker(books)) StartNewCode(turn, rollover);
}

// The candidate has shown that the code works, but has older data than the active worker. Another
// copy takes its place once that worker has ended.
void EndTrial(Turn& turn, Rollover& rollover, Worker& trial) {
  turn.Log(Occurrence::kRolloverStage, trial, "has passed its trial, and ends unused");
  Dismiss(turn, trial);
  rollover.proved = true;
  if (Is<Rollover::Overdue>(rollover.phase)) return;
  rollover.phase = Rollover::Waiting{};
  Begin(turn, rollover);
}

void OnReady(Turn& turn, Rollover& rollover, const Worker& active, const Worker& candidate) {
  const Books& books = turn.books;
  const bool tools_differ =
      books.offer.tools && !Compare(books.offer.tools, candidate.tools.catalog()).empty();
  if (tools_differ && books.queue.empty() && !rollover.force && Announce(turn, kTools)) {
    rollover.announced = true;
    rollover.phase = Rollover::AwaitingCatalogRefresh{turn.now + kLongestWaitForRefresh};
    turn.Log(Occurrence::kRolloverStage, "the tools differ; waiting for the client to list them");
  } else {
    Hold(turn, rollover, active);
  }
}

// Force must also get past a worker that is hung over a read, or has stopped reading.
bool MustForce(const Books& books, const Worker& active) {
  return books.rollover->force &&
         (HasWork(books, active) || active.cancelled.size() > 0 || active.stalled_since);
}

void StopForSuccessor(Turn& turn, Rollover& rollover, Worker& active) {
  DismissRolloverCandidate(turn);
  rollover.phase = Rollover::Waiting{};
  if (MustForce(turn.books, active)) return ForceOut(turn, active);
  turn.Log(Occurrence::kWorkerRetiring, active, "stops before its successor starts");
  ReleasePin(turn, active, "was replaced by force");
  Dismiss(turn, active);
  turn.books.service = service::Recovering{};
  turn.books.queue.RestartWaits(turn.now);
}

void Drain(Turn& turn, Rollover& rollover, Worker& active, Deadline until) {
  const Books& books = turn.books;
  if (rollover.force || !HasUnfinishedWork(books, active, books.last_arrival)) {
    JudgeUnlisted(turn, active);
    if (YieldToPin(turn, rollover)) return;
    if (StopsFirst(books, active)) return StopForSuccessor(turn, rollover, active);
    if (turn.books.successor() != nullptr) {
      rollover.phase = Rollover::Switching{};
    } else if (MayStartWorker(books)) {
      StartNewCode(turn, rollover);
    } else if (IsDue(until, turn.now)) {  // The copy in the way has a deadline of its own.
      rollover.phase = Rollover::Holding{After(turn.now, turn.settings.drain_timeout)};
    }
  } else if (IsDue(until, turn.now)) {
    const Arrival boundary = books.queue.empty()
                                 ? books.last_arrival
                                 : Arrival{NumberOf(books.queue.front().arrival) - 1};
    rollover.phase = Rollover::Overdue{boundary};
    rollover.save_hold.reset();
    DeferRollover(turn, *DescribeUnfinishedWork(books, active));
  }
}

void Switch(Turn& turn, Rollover& rollover, Worker& active, Worker& candidate) {
  if (!Restore(turn, candidate) || YieldToPin(turn, rollover)) return;
  if (MustForce(turn.books, active)) return ForceOut(turn, active);
  ReleasePin(turn, active, "was replaced by force");
  active.role = Worker::Retiring{};
  turn.Log(Occurrence::kWorkerRetiring, active,
           active.running_calls == 0
               ? "is retiring"
               : Cat("is retiring after ", Count(active.running_calls, "call")));
  Activate(turn, candidate);
}

}  // namespace

void AdvanceRollover(Turn& turn) {
  Books& books = turn.books;
  if (!books.rollover) return;
  Rollover& rollover = *books.rollover;
  if (rollover.save_hold && IsDue(rollover.save_hold->until, turn.now)) rollover.save_hold.reset();
  if (!rollover.prepared()) return;
  if (Is<Rollover::Waiting>(rollover.phase)) return Begin(turn, rollover);

  Worker* active = books.active();
  Worker* candidate = books.successor();
  if (candidate != nullptr && candidate->outdated && candidate->process.sound() &&
      Is<Candidate::Ready, Candidate::Restoring>(candidate->candidate()->stage)) {
    return EndTrial(turn, rollover, *candidate);
  }
  // Only a drain can do without a candidate. In any other phase, the one that it had is lost.
  const bool drains = active != nullptr &&
                      Is<Rollover::Holding, Rollover::Overdue>(rollover.phase) &&
                      (StopsFirst(books, *active) || HoldsData(books, *active));
  if (candidate == nullptr && !drains) {
    rollover.phase = Rollover::Waiting{};
    return;
  }
  if (active == nullptr) return;
  Match(
      Rollover::Phase(rollover.phase), [](Rollover::Debouncing) {}, [](Rollover::Building) {},
      [](Rollover::ReadingChannel) {}, [](Rollover::Waiting) {},
      [&](Rollover::Starting) {
        if (Is<Candidate::Ready>(candidate->candidate()->stage) && candidate->process.sound()) {
          OnReady(turn, rollover, *active, *candidate);
        }
      },
      [&](Rollover::AwaitingCatalogRefresh awaiting) {
        if (!books.queue.empty() || awaiting.until <= turn.now) Hold(turn, rollover, *active);
      },
      [&](Rollover::Holding holding) { Drain(turn, rollover, *active, holding.until); },
      [&](Rollover::Overdue overdue) {
        if (!HasUnfinishedWork(books, *active, overdue.boundary)) Hold(turn, rollover, *active);
      },
      [&](Rollover::Switching) { Switch(turn, rollover, *active, *candidate); });
}

Deadline RolloverDeadline(const Books& books) {
  if (!books.rollover) return std::nullopt;
  const Rollover& rollover = *books.rollover;
  Deadline deadline = rollover.save_hold ? rollover.save_hold->until : std::nullopt;
  if (Is<Rollover::Debouncing>(rollover.phase)) KeepEarliest(deadline, Deadline(rollover.quiet_at));
  if (books.active() == nullptr) return deadline;
  if (const auto* awaiting = std::get_if<Rollover::AwaitingCatalogRefresh>(&rollover.phase)) {
    KeepEarliest(deadline, Deadline(awaiting->until));
  } else if (const auto* holding = std::get_if<Rollover::Holding>(&rollover.phase)) {
    KeepEarliest(deadline, holding->until);
  }
  return deadline;
}

}  // namespace understudy
