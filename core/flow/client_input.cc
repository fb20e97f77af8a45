#include "core/flow/client_input.h"

#include "core/flow/agent_tools.h"
#include "core/flow/answers.h"
#include "core/flow/callbacks.h"
#include "core/flow/dispatch.h"
#include "core/flow/recovery.h"
#include "core/flow/takeover.h"
#include "core/flow/timeouts.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using OptionalBatch = std::optional<BatchId>;

void Refuse(Turn& turn, OptionalBatch batch, std::string_view id, int code, std::string_view why) {
  if (id.empty()) id = turn.books.session.dialect().unreadable_id();
  Respond(turn, batch, ComposeError(id, code, Cat("[understudy] ", why)));
}

void OnMalformed(Turn& turn, const Malformed& malformed, OptionalBatch batch) {
  if (!malformed.is_json)
    return Refuse(turn, batch, {}, kParseError, "Parse error: the line is not JSON");
  // An error under the id of a call in flight would be taken for that call's answer.
  const bool id_is_taken = turn.books.IsClientId(RequestId(JsonView(malformed.id_text)));
  Refuse(turn, batch, id_is_taken ? "" : malformed.id_text, kInvalidRequest,
         Cat("Invalid request: expected a JSON-RPC 2.0 message, or a batch of up to ",
             kMaxBatchMembers));
}

// Returns empty, having answered, if the request cannot become a call.
std::optional<Call> Admit(Turn& turn, const Frame& request, OptionalBatch batch) {
  Books& books = turn.books;
  if (books.IsClientId(request->id)) {
    Refuse(turn, batch, request->id_text.text(), turn.settings.failures.repeated_id_code,
           "Invalid request: a request with this id is already in flight");
    return std::nullopt;
  }
  ++books.tally.calls;
  return Call{request, Increment(books.last_arrival), turn.now, batch};
}

void OnRequest(Turn& turn, const Frame& request, OptionalBatch batch) {
  std::optional<Call> call = Admit(turn, request, batch);
  if (!call) return;
  turn.books.session.OnArrived(request);

  if (turn.settings.agent_tools) call = InterceptAgentTool(turn, std::move(*call));
  if (call && !AnswerWhileIdle(turn, *call)) Submit(turn, std::move(*call));
}

void CancelListen(Turn& turn, const RequestId& id, const Frame& cancellation) {
  for (auto& [worker_id, worker] : turn.books.workers) {
    if (!worker.candidate() || worker.restoring()) turn.OfferToWorker(worker, cancellation.text());
    if (AwaitsListen(worker, id)) worker.restoring()->awaited.reset();
    std::erase_if(worker.listen_ends,
                  [&](const Worker::ListenEnd& end) { return end.listen == id; });
  }
}

void OnCancellation(Turn& turn, const Frame& cancellation) {
  Books& books = turn.books;
  const RequestId id(cancellation->body["requestId"]);
  if (CancelAgentCall(turn, id)) return;
  const RunningCall* running = books.in_flight.Find(id);
  const Call* call = running != nullptr ? &running->call : books.queue.Find(id);
  if (call != nullptr && call->request->method == Method::kInitialize) return;
  books.tally.cancelled += call != nullptr ? 1 : 0;
  if (running != nullptr) {
    Worker& worker = books.workers.at(running->worker);
    Forget(turn, Abandon(turn, worker, id, /*timed_out=*/false));
    turn.SendToWorker(worker, cancellation.text());
  } else if (call != nullptr) {
    Forget(turn, *books.queue.Take(id));
  } else if (books.memory.ledger.Erase(Ledger::Kind::kListen, id.key())) {
    CancelListen(turn, id, cancellation);
  } else if (Worker* active = books.active(); active != nullptr && !active->asked.Has(id)) {
    turn.OfferToWorker(*active, cancellation.text());
  }
}

void TellCandidatesOfRoots(Turn& turn, const Frame& notification) {
  turn.books.roots_changed = true;
  for (auto& [id, worker] : turn.books.workers) {
    const Candidate* candidate = worker.candidate();
    // One that is not opened yet will ask for the roots as they are by then.
    if (candidate != nullptr && turn.books.session.live() &&
        !Is<Candidate::Starting, Candidate::Initializing>(candidate->stage)) {
      turn.OfferToWorker(worker, notification.text());
    }
  }
}

void OnNotification(Turn& turn, const Frame& notification) {
  Books& books = turn.books;
  if (notification->method == Method::kCancelled) return OnCancellation(turn, notification);
  if (notification->method == Method::kRootsChanged) TellCandidatesOfRoots(turn, notification);
  if (notification->method == Method::kProgress) {
    if (const auto* callback =
            books.callbacks.FindByToken(RequestId(notification->body["progressToken"]))) {
      return turn.OfferToWorker(books.workers.at(callback->worker), notification.text());
    }
  }
  // A notification wakes no worker, and would only fill the queue of one that may never come.
  if (Is<service::Stopped>(books.service) && notification->method != Method::kInitialized) {
    ++books.tally.dropped_frames;
    return;
  }
  Submit(turn, Call{notification, Increment(books.last_arrival), turn.now});
}

void OnFrame(Turn& turn, const Frame& frame, OptionalBatch batch) {
  if (frame->kind == FrameKind::kRequest) return OnRequest(turn, frame, batch);
  if (frame.is_response()) {
    OnCallbackAnswered(turn, frame, /*oversize=*/false);
  } else {
    OnNotification(turn, frame);
  }
  Respond(turn, batch, {});
}

void OnOutline(Turn& turn, const Frame& outline, OptionalBatch batch) {
  if (outline->kind == FrameKind::kRequest) {
    if (const std::optional<Call> call = Admit(turn, outline, batch)) {
      const std::string what =
          Cat(batch ? "The request's batch is " : "The request is ", OverTheLimits(turn.settings));
      Fail(turn, *call, Failure::NotStarted(Failure::Reason::kFrameTooLarge, what));
    }
    return;
  }
  if (outline.is_response()) {
    OnCallbackAnswered(turn, outline, /*oversize=*/true);
  } else {
    ++turn.books.tally.dropped_frames;
  }
  Respond(turn, batch, {});
}

// `on_frame` must settle its member of the batch.
void OnBatch(Turn& turn, const Batch& batch, void (*on_frame)(Turn&, const Frame&, OptionalBatch)) {
  const BatchId id = turn.books.batches.Open(batch.members.size());
  for (const auto& member : batch.members) {
    Match(
        member, [&](const Frame& frame) { on_frame(turn, frame, id); },
        [&](const Malformed& malformed) { OnMalformed(turn, malformed, id); });
  }
}

void OnOversize(Turn& turn, const Oversize& oversize) {
  const std::string what = OverTheLimits(turn.settings);
  turn.Log(Occurrence::kWarning, Cat("the client sent a line ", what));
  Match(
      oversize.outline, [&](const Frame& outline) { OnOutline(turn, outline, std::nullopt); },
      [&](const Batch& outlines) { OnBatch(turn, outlines, OnOutline); },
      [&](std::monostate) {
        Refuse(turn, std::nullopt, {}, kInvalidRequest, Cat("Invalid request: the line is ", what));
      });
}

}  // namespace

void OnClientLine(Turn& turn, const Line& line) {
  Match(
      line.content, [&](const Frame& frame) { OnFrame(turn, frame, std::nullopt); },
      [&](const Batch& batch) { OnBatch(turn, batch, OnFrame); },
      [&](const Malformed& malformed) { OnMalformed(turn, malformed, std::nullopt); },
      [&](const Glued&) { OnMalformed(turn, Malformed{}, std::nullopt); },
      [&](const Oversize& oversize) { OnOversize(turn, oversize); }, [](Blank) {});
}

}  // namespace understudy
