#include "core/flow/outcomes.h"

#include <utility>

#include "core/flow/answers.h"
#include "core/flow/departures.h"

namespace understudy {
namespace {

using Verdict = action::RolloverOutcome::Verdict;

void AnswerTickets(Turn& turn, Verdict verdict, const std::string& detail) {
  Rollover& rollover = *turn.books.rollover;
  for (const Ticket ticket : std::exchange(rollover.tickets, {})) {
    turn.Report({ticket, verdict, rollover.wanted.name(), detail});
  }
}

void EndRollover(Turn& turn, Verdict verdict, const std::string& detail) {
  Books& books = turn.books;
  DismissRolloverCandidate(turn);
  AnswerTickets(turn, verdict, detail);
  books.rollover.reset();
  books.loop_guard.OnReloadEnded(turn.now);
}

}  // namespace

void CompleteRollover(Turn& turn) {
  Books& books = turn.books;
  ++books.tally.rollovers;
  books.generations.Forgive(books.rollover->wanted.name());
  turn.Log(Occurrence::kRolloverActivated, Cat("rolled over to ", books.rollover->wanted.label()));
  EndRollover(turn, Verdict::kActivated, {});
}

void SettleRollover(Turn& turn) { EndRollover(turn, Verdict::kActivated, {}); }

void RejectRollover(Turn& turn, std::string reason, std::string output) {
  Books& books = turn.books;
  const Generation wanted = books.rollover->wanted;
  ++books.tally.rejections;
  turn.Log(Occurrence::kRolloverRejected, Cat("rejected ", wanted.label(), ": ", reason));
  EndRollover(turn, Verdict::kRejected, reason);
  books.last_failure = Mishap{reason, output};
  books.generations.Reject({wanted.name(), std::move(reason), std::move(output)},
                           /*remember=*/wanted.release.has_value());
}

void DropRollover(Turn& turn, const std::string& reason) {
  EndRollover(turn, Verdict::kRejected, reason);
}

void DeferRollover(Turn& turn, const std::string& blocker) {
  Rollover& rollover = *turn.books.rollover;
  if (std::exchange(rollover.blocker, blocker) != blocker) {
    turn.Log(Occurrence::kRolloverDeferred,
             Cat("deferred ", rollover.wanted.label(), ": ", blocker));
  }
  AnswerTickets(turn, Verdict::kDeferred, blocker);
  turn.books.loop_guard.OnReloadEnded(turn.now);
}

void ScheduleRestart(Turn& turn, bool was_healthy) {
  Books& books = turn.books;
  const Duration wait = books.backoff.OnLoss(was_healthy);
  if (books.backoff.exhausted()) {
    const std::string count = Count(books.backoff.failures(), "time");
    books.service = service::Stopped{.gave_up = true};
    turn.Log(Occurrence::kGaveUp,
             Cat("the server failed ", count,
                 " in a row; the next call, change or rollover tries once more"));
    FailQueue(turn, Unavailable(turn, Cat("The server has failed ", count, " in a row")));
  } else if (wait > Duration::zero()) {
    books.service = service::BackingOff{turn.now + wait};
    turn.Log(Occurrence::kBackingOff, Cat("starting the next worker in ", Spell(wait)));
  } else {
    books.service = service::Recovering{};
  }
}

void Abort(Turn& turn, int exit_status, const std::string& reason) {
  turn.Log(Occurrence::kFatal, reason);
  turn.books.mishap = Mishap{reason, {}};
  turn.books.service = service::Stopped{.gave_up = true};
  turn.books.closing = Closing{Closing::Delivering{turn.now}, exit_status};
}

}  // namespace understudy
