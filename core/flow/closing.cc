#include "core/flow/closing.h"

#include <algorithm>

#include "core/flow/agent_tools.h"
#include "core/flow/answers.h"
#include "core/flow/departures.h"
#include "core/flow/outcomes.h"

namespace understudy {
namespace {

void StopWorkers(Turn& turn, StopPlan::Cause cause) {
  Books& books = turn.books;
  books.closing->phase = Closing::StoppingWorkers{};
  if (books.rollover) DropRollover(turn, "the session is ending");
  Worker* const active = books.active();
  books.service = service::Stopped{.gave_up = false};
  for (auto& [id, worker] : books.workers) {
    if (&worker != active) Dismiss(turn, worker, cause);
    if (worker.process.doomed()) worker.process.Doom(turn.now + turn.settings.stop_grace);
  }
  if (active == nullptr) return;
  // It keeps its role, since its last answers are the session's.
  CancelCallbacks(turn, *active);
  active->process.Stop(cause);
}

bool HasUndelivered(const Books& books) {
  return books.queue.requests() > 0 ||
         (Is<service::Settling>(books.service) && books.in_flight.size() > 0);
}

void BeginClosing(Turn& turn, std::string_view cause) {
  if (turn.books.closing) return;
  turn.Log(Occurrence::kClosing, Cat("closing: ", cause));
  // Long enough for one worker to end, and for the next to start.
  const Duration wait =
      turn.settings.stop_grace + turn.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  turn.books.closing = Closing{Closing::Delivering{turn.now + wait}};
}

}  // namespace

void OnClientInputEnded(Turn& turn) { BeginClosing(turn, "the client's input has ended"); }

void OnShutdownRequested(Turn& turn, const event::ShutdownRequested& request) {
  BeginClosing(turn, request.cause);
  if (!request.signal) return;
  if (!IsStopping(turn.books)) StopWorkers(turn, StopPlan::Cause::kSignal);
  for (auto& [id, worker] : turn.books.workers) {
    worker.process.Pass(*request.signal);
    if (worker.process.doomed() && worker.loaded) worker.process.Kill(turn.now, turn.actions);
  }
}

void AdvanceClosing(Turn& turn) {
  Books& books = turn.books;
  if (!books.closing) return;
  if (const auto* delivering = std::get_if<Closing::Delivering>(&books.closing->phase)) {
    if (books.rollover && books.active() != nullptr) {
      // Its held calls go to the active worker.
      return DropRollover(turn, "the session is ending");
    }
    if (HasUndelivered(books) && turn.now < delivering->until) return;
    StopWorkers(turn, StopPlan::Cause::kEndOfInput);
  }
  if (!books.queue.empty())
    FailQueue(turn, Unavailable(turn, "The session ended before a worker could take the call"));
  if (Is<Closing::StoppingWorkers>(books.closing->phase) && books.workers.empty()) {
    AnswerAgentCalls(turn);
    books.closing->phase = Closing::Exited{};
    turn.actions.emplace_back(action::Exit{books.closing->exit_status});
  }
}

bool IsStopping(const Books& books) {
  return books.closing && !Is<Closing::Delivering>(books.closing->phase);
}

Deadline ClosingDeadline(const Books& books) {
  const auto* delivering =
      books.closing ? std::get_if<Closing::Delivering>(&books.closing->phase) : nullptr;
  return delivering == nullptr ? Deadline() : delivering->until;
}

}  // namespace understudy
