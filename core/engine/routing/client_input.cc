#include "core/engine/routing/client_input.h"

#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/catalogs.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/agent_tools.h"
#include "core/engine/routing/dispatch.h"
#include "core/engine/stand_in.h"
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

}  // namespace understudy
