#include "core/flow/dispatch.h"

#include <algorithm>
#include <utility>

#include "core/flow/answers.h"
#include "core/flow/copies.h"
#include "core/flow/departures.h"
#include "core/flow/hangs.h"
#include "core/flow/memory.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Reason = Failure::Reason;

// A listen's acknowledgement depends on what the server declares, so it waits for our discovery;
// but only this long, for a server that never answers one.
constexpr Duration kLongestWaitForDiscovery = 5s;

bool AwaitsDiscovery(const Books& books, const Call& call) {
  return call.request->method == Method::kListen && books.session.dialect().needs_discovery() &&
         books.now < call.arrived_at + kLongestWaitForDiscovery;
}

// Two requests under one id could not be told apart by their answers.
bool IsIdTaken(const Worker& worker, const RequestId& id) {
  const CancelledCall* cancelled = worker.cancelled.Find(id);
  return worker.asked.Has(id) || (cancelled != nullptr && cancelled->timed_out);
}

bool IsHeldForRollover(const Books& books, const Frame& message) {
  const std::optional<Rollover>& rollover = books.rollover;
  if (!rollover || !books.session.live()) return false;
  return rollover->save_hold || Is<Rollover::Holding, Rollover::Switching>(rollover->phase) ||
         (Is<Rollover::AwaitingCatalogRefresh>(rollover->phase) &&
          message->method == Method::kToolsList);
}

// These pass the queue: what they ask about is in the running worker, and a drain waits for it.
bool IsUrgent(const Frame& message) {
  return message->method == Method::kPing || FollowsUp(message);
}

// In a worker that turns out to be hung, a call would be one more whose outcome is unknown.
bool IsHeldForProbe(const Books& books, const Worker& active) {
  return active.cancelled.probing() && !books.closing && CanBeFoundHung(books, active);
}

bool IsHeldForCopies(const Books& books, const Call& call, const Worker& active) {
  if (books.workers.size() == 1 || !call.is_request()) return false;
  const Access access = books.SafetyOf(call.request, active).access();
  // The write would outdate a candidate that is about to take over.
  const bool switch_is_near = books.rollover && !books.settings.stateless &&
                              Is<Rollover::AwaitingCatalogRefresh>(books.rollover->phase);
  return (switch_is_near && access == Access::kUndeclaredWrite) ||
         MustWaitForCopies(books, active, access);
}

// If the call that sets the lost context again fails, the calls behind it must not have run.
bool AwaitsContext(const Books& books, const Call& call) {
  return IsContextBeingSet(books) && call.request->method == Method::kToolsCall &&
         !IsUrgent(call.request);
}

// The one function that looks at all the machines. Returns null if the call must wait.
Worker* Destination(Books& books, const Call& call) {
  Worker* worker = books.active();
  if (const std::optional<WorkerId> owner = books.open_work.OwnerOf(call.request)) {
    if (books.workers.at(*owner).process.sound()) worker = &books.workers.at(*owner);
  }
  if (worker == nullptr || IsIdTaken(*worker, call.request->id) || AwaitsDiscovery(books, call)) {
    return nullptr;
  }
  if (worker->active() && (IsHeldForCopies(books, call, *worker) || AwaitsContext(books, call)))
    return nullptr;
  const bool held = IsHeldForRollover(books, call.request) || IsHeldForProbe(books, *worker);
  return held && !IsUrgent(call.request) ? nullptr : worker;
}

Failure Overload(std::string_view what, std::string_view limit) {
  return Failure::NotStarted(Reason::kOverloaded,
                             Cat("The server is overloaded: ", what, " (", limit, ")"));
}

bool HasRoomFor(const Books& books, const Frame& message) {
  ByteCount retained = message.size() + books.queue.bytes() + books.in_flight.bytes();
  for (const auto& [id, worker] : books.workers) retained += worker.cancelled.bytes();
  return retained <= books.settings.max_retained;
}

std::optional<Failure> WhyNotSendable(const Books& books, const Call& call, const Worker& worker,
                                      const Safety& safety) {
  if (call.may_have_run() && !safety.MayRepeat(call.overlapped)) {
    return Failure::Unknown(Reason::kWorkerLost,
                            "The server was lost during this call, and its successor does not "
                            "declare the call safe to repeat");
  }
  const size_t slots = books.in_flight.size() + worker.cancelled.size();
  if (slots >= books.settings.max_in_flight) {
    return Overload(Cat("it has ", Count(slots, "call"), " in flight"), "--max-in-flight");
  }
  if (worker.backlog > books.settings.max_retained) {
    return Overload("it is not reading its input", "--max-retained");
  }
  if (call.request->method == Method::kListen &&
      !books.memory.ledger.HasRoom(Ledger::Kind::kListen, call.request)) {
    return Overload("too many listens are open", "1,024, or 8MiB of them");
  }
  return std::nullopt;
}

// A spare goes at once. Any other copy learns that it must not take over, nor save as it exits.
void OutdateOtherCopies(Turn& turn, const Worker& active, Access access) {
  for (auto& [id, other] : turn.books.workers) {
    if (&other == &active || !Outdates(turn.books, access, other)) continue;
    other.outdated = true;
    if (other.candidate() != nullptr && other.candidate()->spare) Dismiss(turn, other);
  }
}

void Send(Turn& turn, Call&& call, Worker& worker) {
  Books& books = turn.books;
  const Frame message = call.request;
  if (!call.is_request()) {
    books.session.OnSent(message, call.arrival);
    return turn.OfferToWorker(worker, message.text());
  }
  if (books.cursors.IsExpired(message)) {
    return Answer(turn, call,
                  ComposeError(message->id_text.text(), kInvalidParams,
                               "[understudy] Invalid cursor: the server was replaced, and its list "
                               "has changed. List again from the start."));
  }
  const Safety safety = books.SafetyOf(message, worker);
  if (const auto failure = WhyNotSendable(books, call, worker, safety))
    return Fail(turn, call, *failure);
  if (worker.active()) {
    if (!MayRunInContext(turn, call, safety)) return FailForLostState(turn, call);
    worker.exposure.OnSent(message, worker.sent, safety, worker.tools);
    OutdateOtherCopies(turn, worker, safety.access());
  }

  books.session.OnSent(message, call.arrival);
  books.open_work.OnSent(message, turn.now);
  ++worker.running_calls;
  books.in_flight.Add({
      .call = std::move(call),
      .worker = worker.id,
      .offset = worker.sent,
      .epoch = (message->method == Method::kPromptsList ? worker.prompts : worker.tools).epoch(),
      .declared_unsafe = safety.listed() && safety.repeat() == Safety::Repeat::kNever,
      .may_write = safety.may_write(),
      .began_beside_write = IsAnyWriteRunning(books, worker),
      .patience = turn.settings.request_timeout,
      .times_out = After(turn.attended_now(), turn.settings.request_timeout),
  });
  turn.SendToWorker(worker, message.text());
  if (message->method == Method::kToolsCall) worker.tools.AllowAnother();
  if (message->method == Method::kPromptsGet) worker.prompts.AllowAnother();
}

// The first worker may take as long as it likes, and holds and stops have their own deadlines.
bool IsWaitTimed(const Books& books) {
  if (books.queue.requests() == 0 || Is<service::Unstarted>(books.service)) return false;
  const Worker* active = books.active();
  if (active == nullptr) {
    return std::ranges::none_of(
        books.workers, [&](const auto& entry) { return DelaysSuccessor(books, entry.second); });
  }
  const Call& next = books.queue.front();
  return IsIdTaken(*active, next.request->id) || AwaitsContext(books, next);
}

}  // namespace

void Submit(Turn& turn, Call&& call) {
  Books& books = turn.books;
  if (call.is_request() && call.request->method == Method::kToolsCall && books.memory.untold_loss) {
    return FailForLostState(turn, call);
  }
  if (!HasRoomFor(books, call.request)) {
    return Fail(turn, call,
                Overload(Cat("unanswered calls would exceed ", Spell(turn.settings.max_retained)),
                         "--max-retained"));
  }
  if (books.queue.empty() || (IsUrgent(call.request) && books.session.live())) {
    if (Worker* worker = Destination(books, call)) return Send(turn, std::move(call), *worker);
  }
  if (books.queue.size() >= turn.settings.max_queue) {
    return Fail(
        turn, call,
        Overload(Cat("its queue holds ", Count(books.queue.size(), "message")), "--max-queue"));
  }
  books.queue.Add(std::move(call), turn.now);
}

void PumpQueue(Turn& turn) {
  CallQueue& queue = turn.books.queue;
  while (!queue.empty()) {
    Worker* worker = Destination(turn.books, queue.front());
    if (worker == nullptr) return;
    Send(turn, queue.TakeFront(), *worker);
  }
}

void ExpireQueue(Turn& turn) {
  const Timeout limit = turn.settings.startup_timeout;
  if (!IsWaitTimed(turn.books) || !IsDue(After(*turn.books.queue.longest_since(), limit), turn.now))
    return;
  const Failure failure = Unavailable(
      turn, Cat("No worker could take the call within ", Spell(*limit), " (--startup-timeout)"));
  const std::vector<Call> overdue = turn.books.queue.TakeIf([&](const Call& call, Instant since) {
    return call.is_request() && since + *limit <= turn.now;
  });
  for (const Call& call : overdue) Fail(turn, call, failure);
}

Deadline QueueDeadline(const Books& books) {
  if (books.queue.requests() == 0) return std::nullopt;
  Deadline deadline;
  if (IsWaitTimed(books))
    deadline = After(*books.queue.longest_since(), books.settings.startup_timeout);
  if (AwaitsDiscovery(books, books.queue.front())) {
    KeepEarliest(deadline, Deadline(books.queue.front().arrived_at + kLongestWaitForDiscovery));
  }
  return deadline;
}

}  // namespace understudy
