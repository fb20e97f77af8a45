#include "core/flow/losses.h"

#include <algorithm>

#include "core/flow/answers.h"
#include "core/flow/candidates.h"
#include "core/flow/copies.h"
#include "core/flow/departures.h"
#include "core/flow/memory.h"
#include "core/flow/outcomes.h"

namespace understudy {
namespace {

using Reason = Failure::Reason;

constexpr int kCannotExecute = 127;

struct Settlement {
  size_t unread = 0;
  size_t replayed = 0;
  size_t failed = 0;

  size_t read() const { return replayed + failed; }
};

bool WasForcedOut(const Worker& worker) {
  return worker.active() && std::get<Worker::Active>(worker.role).forced_out;
}

// False once it was dismissed, or stopped because the session ends.
bool IsInService(const Books& books, const Worker& worker) {
  return !Is<Worker::Dismissed>(worker.role) &&
         !(worker.active() && Is<service::Stopped>(books.service));
}

// For a call that `worker` had read: why it cannot be replayed, or empty if it can.
std::optional<Failure> WhyNotReplayed(const Books& books, const Worker& worker,
                                      const RunningCall& running, const std::string& fate) {
  const Call& call = running.call;
  const auto failure = [&](Reason reason, std::string_view why) {
    return Failure::Unknown(reason, Cat("The server ", fate, ". It had read this call", why));
  };
  const Reason lost = WasForcedOut(worker) ? Reason::kForcedRollover : Reason::kWorkerLost;
  const Safety safety = books.SafetyOf(call.request, worker);
  if (!IsInService(books, worker)) return failure(lost, ", and the session is ending");
  if (safety.repeat() == Safety::Repeat::kNever || running.declared_unsafe) {
    return failure(lost, ", which is not declared safe to repeat");
  }
  if (!safety.MayRepeat(call.overlapped)) {
    return failure(lost, ", and repeating it could undo a write that ran beside it");
  }
  // A client that probes with server/discover falls back to a handshake if it gets an error.
  if (call.request->method == Method::kDiscover && !books.session.live()) return failure(lost, "");
  if (books.settings.max_replays == 0)
    return failure(lost, ", and replays are off (--max-replays)");
  if (call.replays >= books.settings.max_replays) {
    return failure(Reason::kReplayExhausted,
                   Cat(", after ", Count(call.replays, "replay"), " (--max-replays)"));
  }
  return std::nullopt;
}

Settlement SettleCalls(Turn& turn, const Worker& worker, ByteCount read, const std::string& fate) {
  Books& books = turn.books;
  Settlement settlement;
  std::vector<RunningCall> calls = books.in_flight.TakeAll(worker.id);
  const uint64_t writes_begun =
      books.in_flight.writes_sent() - std::ranges::count_if(calls, [&](const RunningCall& running) {
        return running.may_write && running.offset >= read;
      });
  for (RunningCall& running : calls) {
    running.call.overlapped |=
        running.offset < read && (running.began_beside_write || writes_begun > running.writes_sent);
    if (running.offset >= read) {
      ++settlement.unread;
    } else if (const auto failure = WhyNotReplayed(books, worker, running, fate)) {
      ++settlement.failed;
      RememberPossibleSetup(turn, worker, running.call.request);
      Fail(turn, running.call, *failure);
      continue;
    } else {
      ++settlement.replayed;
      ++running.call.replays;
    }
    books.queue.Add(std::move(running.call), turn.now);
  }
  books.tally.replayed += settlement.replayed;
  books.tally.resent_unread += settlement.unread;
  if (settlement.unread + settlement.read() > 0) {
    turn.Log(
        Occurrence::kCallsSettled, worker,
        Cat("left ", Count(settlement.unread + settlement.read(), "call"), ": ", settlement.unread,
            " unread, ", settlement.replayed, " to replay, ", settlement.failed, " failed"));
  }
  return settlement;
}

bool HasSubscriptions(const Books& books) {
  return books.memory.ledger.usage(Ledger::Kind::kSubscription).entries > 0 ||
         books.memory.ledger.usage(Ledger::Kind::kListen).entries > 0;
}

void OnActiveLost(Turn& turn, const Worker& worker, const Settlement& settlement,
                  const std::string& fate) {
  Books& books = turn.books;
  if (const auto* early = books.session.early_initialized()) {
    books.queue.Add(Call{early->frame, early->arrival, turn.now}, turn.now);
  }
  books.session.OnInitializeLost();
  ReleasePin(turn, worker, fate);
  if (WasForcedOut(worker)) {
    books.service = service::Recovering{};
    return;
  }
  const bool was_idle =
      worker.process.exited_cleanly() && settlement.read() == 0 && !HasSubscriptions(books);
  if (was_idle && settlement.unread == 0) {
    books.service = service::Stopped{.gave_up = false};
    return;
  }
  books.mishap = Mishap{Cat("the worker ", fate), worker.output.Text()};
  if (!was_idle) {
    ++books.tally.workers_lost;
    books.last_failure = books.mishap;
    if (books.session.live()) books.untold_crash = fate;
  }
  ScheduleRestart(turn,
                  worker.answered_a_call || turn.now - worker.started_at >= Backoff::kHealthyAge);
}

void Bury(Turn& turn, Worker& worker, ByteCount read, const std::string& fate) {
  Books& books = turn.books;
  const bool dismissed = !IsInService(books, worker);
  if (worker.candidate() != nullptr) {
    FailCandidate(turn, worker, fate);
  } else {
    turn.Log(dismissed ? Occurrence::kWorkerStopped : Occurrence::kWorkerLost, worker,
             dismissed ? "has stopped" : fate);
  }
  if (!dismissed) books.last_exit = Cat(worker.label(), " ", fate);
  CancelCallbacks(turn, worker);
  books.open_work.Forget(worker.id);
  const Settlement settlement = SettleCalls(turn, worker, read, fate);
  if (books.active() == nullptr && DelaysSuccessor(books, worker))
    books.queue.RestartWaits(turn.now);
  if (worker.active() && !dismissed) OnActiveLost(turn, worker, settlement, fate);
  TellOfLoss(turn);  // State may have been lost while this worker still had its calls.
  books.workers.erase(WorkerId(worker.id));
}

}  // namespace

void OnSpawned(Turn& turn, Worker& worker, int pid) {
  worker.process.OnSpawned(pid);
  turn.Log(Occurrence::kWorkerStarted, worker, Cat("started with pid ", pid));
}

void OnSpawnFailed(Turn& turn, Worker& worker, const std::string& reason) {
  worker.process.OnSpawnFailed();
  if (worker.id == WorkerId{1}) {
    worker.role = Worker::Dismissed{};
    Abort(turn, kCannotExecute, reason);
  }
  NoticeEnding(turn, worker);
  Bury(turn, worker, ByteCount{0}, Cat("could not start: ", reason));
}

void OnGone(Turn& turn, Worker& worker, std::optional<ByteCount> unread) {
  if (worker.process.sound() || !worker.process.pid()) return;  // It was never killed.
  const ByteCount read = worker.sent - std::min(worker.sent, unread.value_or(ByteCount{0}));
  Bury(turn, worker, read, worker.process.Fate());
}

}  // namespace understudy
