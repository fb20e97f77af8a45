#include "core/engine/routing/dispatch.h"

#include <utility>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/routing/notices.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Reason = Failure::Reason;

// A listen's acknowledgement depends on what the server declares, so it waits for our discovery;
// but only this long, for a server that never answers one.
constexpr Duration kLongestWaitForDiscovery = 5s;

Instant DefinitionDeadline(const Call& call) {
  return (call.setbacks ? call.setbacks->since : call.arrived_at) + kLongestWaitForDiscovery;
}

bool AwaitsDiscovery(const Engine& engine, const Call& call) {
  return call.request->method == Method::kListen && engine.session.dialect().needs_discovery() &&
         engine.now() < call.arrived_at + kLongestWaitForDiscovery;
}

// Over HTTP, the headers of such a call depend on its tool's definition, and a replay on its
// contract.
bool AwaitsDefinition(const Engine& engine, const Call& call, const Worker& worker) {
  return engine.settings.remote && call.request->method == Method::kToolsCall &&
         call.request->version && worker.active() &&
         (!worker.tools.settled() || worker.tools.wants_refresh()) &&
         engine.now() < DefinitionDeadline(call);
}

// Two requests under one id could not be told apart by their answers.
bool IsIdTaken(const Worker& worker, const RequestId& id) {
  const CancelledCall* cancelled = worker.cancelled.Find(id);
  return worker.asked.Has(id) || (cancelled != nullptr && cancelled->timed_out);
}

bool IsHeldForRollover(const Rollover& rollover, const Session& session, const Frame& message) {
  if (!session.live() && !session.awaits_initialized()) return false;
  return rollover.holds_for_save() || rollover.in<rollover::Holding, rollover::Switching>() ||
         (rollover.in<rollover::AwaitingCatalogRefresh>() && message->method == Method::kToolsList);
}

// These pass the queue: what they ask about is in the running worker, and a drain waits for it.
bool IsUrgent(const Frame& message) {
  return message->method == Method::kPing || FollowsUp(message);
}

bool MayPassQueue(const Engine& engine, const Call& call) {
  const bool may_write_past_a_doubt =
      IsContinuation(call.request) && engine.queue.front().life.doubt();
  return IsUrgent(call.request) && engine.session.live() && !may_write_past_a_doubt;
}

// In a worker that turns out to be hung, a call would be one more whose outcome is unknown.
bool IsHeldForPing(const Engine& engine, const Worker& active) {
  return !engine.closing.begun() && (IsUnderSuspicion(engine, active) ||
                                     (active.cancelled.pinged() && CanBeFoundHung(engine, active)));
}

bool IsHeldForCopies(const Engine& engine, const Call& call, const Worker& active) {
  if (engine.workers.size() == 1 || !call.is_request()) return false;
  const Access access = engine.SafetyOf(call.request, active).access();
  // The write would outdate a candidate that is about to take over.
  const bool switch_is_near =
      engine.settings.needs_one_writer() && engine.rollover.in<rollover::AwaitingCatalogRefresh>();
  return (switch_is_near && access == Access::kUndeclaredWrite) ||
         MustWaitForCopies(engine, active, access);
}

// The one function that looks at all the machines. Returns null if the call must wait.
Worker* Destination(Engine& engine, const Call& call) {
  Worker* worker = engine.workers.active();
  if (const std::optional<WorkerId> owner = engine.open_work.OwnerOf(call.request)) {
    if (engine.workers.at(*owner).process.running()) worker = &engine.workers.at(*owner);
  }
  if (worker == nullptr || IsIdTaken(*worker, call.request->id) || AwaitsDiscovery(engine, call) ||
      AwaitsDefinition(engine, call, *worker) || engine.holdoff.active()) {
    return nullptr;
  }
  if (worker->active() && (IsHeldForCopies(engine, call, *worker) ||
                           (!IsUrgent(call.request) && AwaitsRepeatedSetup(engine, call, *worker))))
    return nullptr;
  const bool held = IsHeldForRollover(engine.rollover, engine.session, call.request) ||
                    (engine.upgrade.in<upgrade::Holding>() && !engine.session.initializing()) ||
                    IsHeldForPing(engine, *worker);
  return held && !IsUrgent(call.request) ? nullptr : worker;
}

bool AwaitsTurn(const Engine& engine, const Call& call, const Safety& safety) {
  return call.is_request() && !call.life.doubt() && MustWaitForTurn(engine, safety) &&
         !IsUrgent(call.request);
}

Failure Overload(std::string_view what, std::string_view limit) {
  return Failure::NotStarted(Reason::kOverloaded,
                             Cat("The server is overloaded: ", what, " (", limit, ")"));
}

bool HasRoomFor(const Engine& engine, const Frame& message) {
  ByteCount retained = message.size() + engine.queue.bytes() + engine.in_flight.bytes();
  for (const auto& [id, worker] : engine.workers) retained += worker.cancelled.bytes();
  return retained <= engine.settings.max_retained;
}

std::optional<Failure> WhyNotSendable(const Engine& engine, const Call& call, const Worker& worker,
                                      const Safety& safety) {
  if (call.life.may_have_run() && !safety.MayRepeat(call.life.overlapped())) {
    return Failure::Unknown(Reason::kWorkerLost,
                            "The server was lost during this call, and its successor does not "
                            "declare the call safe to repeat");
  }
  const size_t slots = engine.in_flight.size() + worker.cancelled.size();
  if (slots >= engine.settings.max_in_flight) {
    return Overload(Cat("it has ", Count(slots, "call"), " in flight"), "--max-in-flight");
  }
  if (worker.input.backlog() > engine.settings.max_retained) {
    return Overload("it is not reading its input", "--max-retained");
  }
  if (call.request->method == Method::kListen &&
      !engine.restore_log.HasRoom(RestoreLog::Kind::kListen, call.request)) {
    return Overload("too many listens are open", "1,024, or 8MiB of them");
  }
  return std::nullopt;
}

// A server that ignores pings must not be overloaded by them.
void GiveUpOnAPing(StepContext& step, const Worker& worker) {
  for (const RunningCall* running : step.engine.in_flight.List()) {
    if (running->worker != worker.id || running->call.request->method != Method::kPing) continue;
    return Fail(
        step, TakeInFlight(step, RequestId(running->call.request->id)).call,
        Failure::Unknown(
            Reason::kTimeout,
            "The server had not answered this ping when its place was needed (--max-in-flight)"));
  }
}

void Send(StepContext& step, Call&& call, Worker& worker, const Safety& safety) {
  Engine& engine = step.engine;
  const Frame& message = safety.request();
  if (!call.is_request()) {
    if (message->method == Method::kInitialized && engine.session.opened_in_place())
      return;  // It has had ours.
    worker.exposure.OnNotified();
    engine.session.OnSent(message, call.arrival);
    return step.OfferToWorker(worker, message.text());
  }
  if (message->method == Method::kPing && engine.session.pings_are_fatal())
    return Answer(step, call, engine.session.dialect().Result(message, {}));
  if (engine.cursors.IsExpired(message)) {
    return Answer(step, call,
                  ComposeError(message->id_text.text(), kInvalidParams,
                               "[understudy] Invalid cursor: the server was replaced, and its list "
                               "has changed. List again from the start."));
  }
  if (engine.in_flight.size() + worker.cancelled.size() >= step.settings.max_in_flight &&
      message->method != Method::kPing)
    GiveUpOnAPing(step, worker);
  if (const auto failure = WhyNotSendable(engine, call, worker, safety))
    return Fail(step, call, *failure);
  if (worker.active()) {
    if (const auto refusal = ApplyGuard(step, call, safety)) return Fail(step, call, *refusal);
    Expose(step, worker, message, safety);
    if (safety.access() == Access::kUndeclaredWrite) UseTurn(step, worker, message);
  }

  engine.session.OnSent(message, call.arrival);
  engine.open_work.OnSent(message, step.now);
  worker.spellings.OnSent(message->id);

  if (engine.in_flight.CountIn(worker.id) == 0) worker.silence.Restart(step.attended_now());

  RunningCall& running = engine.in_flight.Add({
      .call = std::move(call),
      .worker = worker.id,
      .offset = worker.input.sent(),
      .epoch = (message->method == Method::kPromptsList ? worker.prompts : worker.tools).epoch(),
      .sent = {.declared_unsafe = safety.listed() && safety.repeat() == Safety::Repeat::kNever,
               .may_write = safety.may_write(),
               .beside_write = IsAnyWriteRunning(engine, worker)},
      .patience = step.settings.request_timeout,
      .times_out = After(step.attended_now(), step.settings.request_timeout),
  });
  // Only now is its id safe from being taken for our listing, which goes first.
  if (const std::optional<Instant> expired = RefreshIfExpired(step, worker, safety)) {
    running.sent.outlived_listing = expired;
    running.offset = worker.input.sent();
  }
  step.SendToWorker(worker, message.text());
  if (safety.may_write()) worker.tools.OnWriteSent();
  if (message->method == Method::kToolsCall) worker.tools.AllowAnother();
  if (message->method == Method::kPromptsGet) worker.prompts.AllowAnother();
}

// How long a call may wait, as things stand. The first worker may take as long as it likes, and
// holds and stops have their own deadlines.
Timeout LongestWait(const Engine& engine) {
  if (engine.queue.requests() == 0 || engine.workers.in<service::Unstarted>()) return std::nullopt;
  const Timeout limit = engine.settings.startup_timeout;
  const Worker* active = engine.workers.active();
  if (active == nullptr) {
    const bool is_excused = engine.workers.Any([&](const Worker& worker) {
      const bool is_first = worker.candidate() != nullptr && worker.candidate()->first();
      return DelaysSuccessor(engine, worker) || (is_first && !engine.stand_in.rescued());
    });
    return is_excused || engine.on_stop.any() ? std::nullopt : limit;
  }
  const Call& next = engine.queue.front();
  if (IsIdTaken(*active, next.request->id)) return limit.value_or(kDefaultStartupTimeout);
  return AwaitsRepeatedSetup(engine, next, *active) ? limit : std::nullopt;
}

}  // namespace

void Submit(StepContext& step, Call&& call) {
  Engine& engine = step.engine;
  if (!HasRoomFor(engine, call.request)) {
    return Fail(step, call,
                Overload(Cat("unanswered calls would exceed ", Spell(step.settings.max_retained)),
                         "--max-retained"));
  }
  if (engine.queue.empty() || MayPassQueue(engine, call)) {
    if (Worker* worker = Destination(engine, call)) {
      const Frame request = call.request;
      const Safety safety = engine.SafetyOf(request, *worker);
      if (!AwaitsTurn(engine, call, safety)) return Send(step, std::move(call), *worker, safety);
    }
  }
  if (engine.queue.size() >= step.settings.max_queue) {
    // Notifications wake no worker, so a queue full of them would refuse every call for ever.
    if (call.is_request() && engine.workers.in<service::Stopped>() && !engine.closing.begun())
      engine.workers.Recover();
    return Fail(
        step, call,
        Overload(Cat("its queue holds ", Count(engine.queue.size(), "message")), "--max-queue"));
  }
  Enqueue(step, std::move(call));
}

void PumpQueue(StepContext& step) {
  CallQueue& queue = step.engine.queue;
  while (!queue.empty()) {
    Worker* worker = Destination(step.engine, queue.front());
    if (worker == nullptr) return;
    const Frame request = queue.front().request;
    const Safety safety = step.engine.SafetyOf(request, *worker);
    if (AwaitsTurn(step.engine, queue.front(), safety)) return AskForTurn(step);
    if (!queue.front().life.doubt()) {
      Send(step, queue.TakeFront(), *worker, safety);
    } else if (Inquire(step, *worker)) {
      return;
    }
  }
}

void ExpireQueue(StepContext& step) {
  const Timeout limit = LongestWait(step.engine);
  if (!limit || !IsDue(After(*step.engine.queue.longest_since(), limit), step.now)) return;
  const Failure failure = Unavailable(
      step, Cat("No worker could take the call within ", Spell(*limit), " (--startup-timeout)"));
  const std::vector<Call> overdue = step.engine.queue.TakeIf([&](const Call& call, Instant since) {
    return call.is_request() && since + *limit <= step.now;
  });
  for (const Call& call : overdue) Fail(step, call, failure);
}

Deadline QueueDeadline(const Engine& engine) {
  if (engine.queue.requests() == 0) return std::nullopt;
  Deadline deadline = After(*engine.queue.longest_since(), LongestWait(engine));
  if (AwaitsDiscovery(engine, engine.queue.front())) {
    KeepEarliest(deadline, Deadline(engine.queue.front().arrived_at + kLongestWaitForDiscovery));
  }
  if (const Worker* active = engine.workers.active();
      active != nullptr && AwaitsDefinition(engine, engine.queue.front(), *active))
    KeepEarliest(deadline, Deadline(DefinitionDeadline(engine.queue.front())));
  return deadline;
}

}  // namespace understudy
