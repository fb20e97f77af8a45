#include "core/engine/routing/client_input.h"

#include <algorithm>

#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/agent_tools.h"
#include "core/engine/routing/dispatch.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using OptionalBatch = std::optional<BatchId>;

void Refuse(StepContext& step, OptionalBatch batch, std::string_view id, int code,
            std::string_view why) {
  if (id.empty()) id = step.engine.session.dialect().unreadable_id();
  Respond(step, batch, ComposeError(id, code, Cat("[understudy] ", why)));
}

void OnMalformed(StepContext& step, const Malformed& malformed, OptionalBatch batch) {
  if (!malformed.is_json)
    return Refuse(step, batch, {}, kParseError, "Parse error: the line is not JSON");
  // An error under the id of a call in flight would be taken for that call's answer.
  const bool id_is_taken = step.engine.IsClientId(RequestId(JsonView(malformed.id_text)));
  Refuse(step, batch, id_is_taken ? "" : malformed.id_text, kInvalidRequest,
         Cat("Invalid request: expected a JSON-RPC 2.0 message, or a batch of up to ",
             kMaxBatchMembers));
}

// Returns empty, having answered, if the request cannot become a call.
std::optional<Call> Admit(StepContext& step, const Frame& request, OptionalBatch batch) {
  Engine& engine = step.engine;
  if (engine.IsClientId(request->id)) {
    Refuse(step, batch, request->id_text.text(), step.settings.failures.repeated_id_code,
           "Invalid request: a request with this id is already in flight");
    return std::nullopt;
  }
  ++engine.counters.calls;
  return Call{request, engine.queue.NextArrival(), step.now, batch};
}

void OnRequest(StepContext& step, const Frame& request, OptionalBatch batch) {
  std::optional<Call> call = Admit(step, request, batch);
  if (!call) return;
  if (!step.engine.stand_in.over()) ChooseSnapshot(step, request);
  step.engine.session.OnArrived(request);
  if (!IsChatter(request) && step.engine.renewals.OnCall()) AdvanceHealth(step);
  if (step.engine.has_agent_tools()) call = InterceptAgentTool(step, std::move(*call));
  if (call && !AnswerWithoutWorker(step, *call)) Submit(step, std::move(*call));
}

void CancelListen(StepContext& step, const RequestId& id, const Frame& cancellation) {
  for (auto& [worker_id, worker] : step.engine.workers) {
    if (!worker.candidate() || worker.candidate()->in<stage::Restoring>())
      step.OfferToWorker(worker, cancellation.text());
    if (AwaitsListen(worker, id)) worker.candidate()->TakeAwaited();
    worker.listen_ends.Forget(id);
  }
}

void OnCancellation(StepContext& step, const Frame& cancellation) {
  Engine& engine = step.engine;
  const RequestId id(cancellation->body["requestId"]);
  if (CancelAgentCall(step, id)) return;
  const RunningCall* running = engine.in_flight.Find(id);
  const Call* call = running != nullptr ? &running->call : engine.queue.Find(id);
  if (call != nullptr && call->request->method == Method::kInitialize) return;
  engine.counters.cancelled += call != nullptr ? 1 : 0;
  if (running != nullptr) {
    Worker& worker = engine.workers.at(running->worker);
    Forget(step, Abandon(step, worker, id, /*timed_out=*/false));
    step.NotifyWorker(worker, cancellation.text());
  } else if (call != nullptr) {
    Forget(step, *engine.queue.Take(id));
  } else if (engine.restore_log.Erase(RestoreLog::Kind::kListen, id.key())) {
    CancelListen(step, id, cancellation);
  } else if (Worker* active = engine.workers.active();
             active != nullptr && !active->asked.Has(id)) {
    step.OfferToWorker(*active, cancellation.text());
  }
}

void TellCandidatesOfRoots(StepContext& step, const Frame& notification) {
  step.engine.session.OnRootsChanged();
  for (auto& [id, worker] : step.engine.workers) {
    const Candidate* candidate = worker.candidate();
    // One that is not opened yet will ask for the roots as they are by then.
    if (candidate != nullptr && step.engine.session.live() &&
        !candidate->in<stage::Starting, stage::Initializing>()) {
      step.OfferToWorker(worker, notification.text());
    }
  }
}

void OnNotification(StepContext& step, const Frame& notification) {
  Engine& engine = step.engine;
  if (notification->method == Method::kCancelled) return OnCancellation(step, notification);
  if (notification->method == Method::kRootsChanged) TellCandidatesOfRoots(step, notification);
  if (notification->method == Method::kProgress) {
    if (const auto* callback =
            engine.callbacks.FindByToken(RequestId(notification->body["progressToken"]))) {
      return step.OfferToWorker(engine.workers.at(callback->worker), notification.text());
    }
  }
  // A notification wakes no worker, and would only fill the queue of one that may never come.
  if (engine.workers.in<service::Stopped>() && notification->method != Method::kInitialized) {
    ++engine.counters.dropped_frames;
    return;
  }
  Submit(step, Call{notification, engine.queue.NextArrival(), step.now});
}

void OnFrame(StepContext& step, const Frame& frame, OptionalBatch batch) {
  if (frame->kind == FrameKind::kRequest) return OnRequest(step, frame, batch);
  if (frame.is_response()) {
    OnCallbackAnswered(step, frame, /*oversize=*/false);
  } else {
    OnNotification(step, frame);
  }
  Respond(step, batch, {});
}

void OnOutline(StepContext& step, const Frame& outline, OptionalBatch batch) {
  if (outline->kind == FrameKind::kRequest) {
    if (const std::optional<Call> call = Admit(step, outline, batch)) {
      const std::string what =
          Cat(batch ? "The request's batch is " : "The request is ", OverTheLimits(step.settings));
      Fail(step, *call, Failure::NotStarted(Failure::Reason::kFrameTooLarge, what));
    }
    return;
  }
  if (outline.is_response()) {
    OnCallbackAnswered(step, outline, /*oversize=*/true);
  } else {
    ++step.engine.counters.dropped_frames;
  }
  Respond(step, batch, {});
}

// `on_frame` must complete its member of the batch.
void OnBatch(StepContext& step, const Batch& batch,
             void (*on_frame)(StepContext&, const Frame&, OptionalBatch)) {
  const BatchId id = step.engine.batches.Open(batch.members.size());
  for (const auto& member : batch.members) {
    Match(
        member, [&](const Frame& frame) { on_frame(step, frame, id); },
        [&](const Malformed& malformed) { OnMalformed(step, malformed, id); });
  }
}

void OnOversize(StepContext& step, const Oversize& oversize) {
  const std::string what = OverTheLimits(step.settings);
  step.Log(Occurrence::kWarning, Cat("the client sent a line ", what));
  Match(
      oversize.outline, [&](const Frame& outline) { OnOutline(step, outline, std::nullopt); },
      [&](const Batch& outlines) { OnBatch(step, outlines, OnOutline); },
      [&](std::monostate) {
        Refuse(step, std::nullopt, {}, kInvalidRequest, Cat("Invalid request: the line is ", what));
      });
}

}  // namespace

void OnClientLine(StepContext& step, const Line& line) {
  Match(
      line.content, [&](const Frame& frame) { OnFrame(step, frame, std::nullopt); },
      [&](const Batch& batch) { OnBatch(step, batch, OnFrame); },
      [&](const Malformed& malformed) { OnMalformed(step, malformed, std::nullopt); },
      [&](const Glued&) { OnMalformed(step, Malformed{}, std::nullopt); },
      [&](const Fragment&) { OnMalformed(step, Malformed{}, std::nullopt); },
      [&](const Oversize& oversize) { OnOversize(step, oversize); }, [](Blank) {});
}

void OnSessionResumed(StepContext& step) {
  Engine& engine = step.engine;
  const std::string how =
      "was restarted, without this session's resource subscriptions and log level";
  engine.notices.OnCrash(how);
  // Nothing tells what the session had called.
  if (engine.published.tools() && !CanBeShared(*engine.published.tools(), step.settings)) {
    step.Log(Occurrence::kContextLost,
             "the session was taken up without whatever its calls had set up");
    engine.guard.OnSetupsLost({.incomplete = true, .exact = false});
    engine.guard.OnRestart(how);
  }
  for (const ListKind& list : {kTools, kPrompts, kResources}) Announce(step, list);
}

namespace {

// The serving worker cannot save while a copy loads, and clients kill us 4 s after the end of
// input, or half a second after a signal. So such a copy times out early.
constexpr Duration kLongestLoadAtEndOfInput = 1s;
constexpr Duration kLongestLoadAfterSignal = 100ms;

void HurryCopies(StepContext& step, Duration longest_load) {
  for (auto& [id, worker] : step.engine.workers) {
    if (worker.process.doomed()) worker.process.Doom(step.now + longest_load);
  }
}

void StopWorkers(StepContext& step, StopPlan::Cause cause) {
  Engine& engine = step.engine;
  engine.closing.StopWorkers();
  if (engine.rollover.under_way()) DropRollover(step, "the session is ending");
  Worker* active = engine.workers.active();
  if (active != nullptr && IsOutdatedByRival(engine, *active) && !HasWork(engine, *active))
    active = nullptr;
  engine.workers.Stop(/*gave_up=*/false);
  for (auto& [id, worker] : engine.workers) {
    if (&worker != active) Dismiss(step, worker, cause);
  }
  if (active == nullptr) return;
  // It keeps its role, since its last answers are the session's.
  CancelCallbacks(step, *active);
  active->process.Stop(cause);
}

bool HasUndelivered(const Engine& engine) {
  return engine.queue.requests() > 0 ||
         (engine.workers.in<service::AwaitingExit>() && engine.in_flight.size() > 0);
}

void BeginClosing(StepContext& step, std::string_view cause) {
  if (step.engine.closing.begun()) return;
  step.Log(Occurrence::kClosing, Cat("closing: ", cause));
  // Long enough for one worker to end, and for the next to start.
  const Duration wait =
      step.settings.stop_grace + step.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  step.engine.closing.Begin(step.now + wait);
}

}  // namespace

void OnClientInputEnded(StepContext& step) { BeginClosing(step, "the client's input has ended"); }

// A server that watches its parent would have seen this, and the end of input may never come.
void OnParentEnded(StepContext& step) {
  if (step.engine.session.has_been_answered()) BeginClosing(step, "the client's process has ended");
}

void OnShutdownRequested(StepContext& step, const event::ShutdownRequested& request) {
  BeginClosing(step, request.cause);
  if (!request.signal) return;
  if (!step.engine.closing.stopping()) StopWorkers(step, StopPlan::Cause::kSignal);
  HurryCopies(step, kLongestLoadAfterSignal);
  for (auto& [id, worker] : step.engine.workers) worker.process.Pass(*request.signal);
}

void AdvanceClosing(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.closing.begun()) return;
  HurryCopies(step, kLongestLoadAtEndOfInput);
  if (engine.closing.delivering()) {
    if (engine.rollover.under_way() && engine.workers.active() != nullptr) {
      // Its held calls go to the active worker.
      return DropRollover(step, "the session is ending");
    }
    if (HasUndelivered(engine) && !IsDue(engine.closing.deadline(), step.now)) return;
    StopWorkers(step, StopPlan::Cause::kEndOfInput);
  }
  if (!engine.queue.empty())
    FailQueue(step, Unavailable(step, "The session ended before a worker could take the call"));
  if (!engine.closing.exited() && engine.workers.empty() && !engine.on_stop.any()) {
    AnswerAgentCalls(step);
    step.actions.emplace_back(action::Exit{engine.closing.Exit()});
  }
}

}  // namespace understudy
