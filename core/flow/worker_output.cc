#include "core/flow/worker_output.h"

#include "core/flow/answers.h"
#include "core/flow/callbacks.h"
#include "core/flow/listens.h"
#include "core/flow/responses.h"
#include "core/flow/takeover.h"

namespace understudy {
namespace {

using Kind = Ledger::Kind;

constexpr size_t kLongestNoise = size_t{16} * 1024;

SharedText AsLogLine(std::string_view text) {
  return SharedText(Abridge(text, kLongestNoise) + "\n");
}

void OnNoise(Turn& turn, Worker& worker, std::string_view text, std::string_view unmasked) {
  ++turn.books.tally.noise_lines;
  OnWorkerStderr(turn, worker, AsLogLine(text),
                 unmasked.empty() ? SharedText() : AsLogLine(unmasked));
}

// Returns whether the client is to see it.
bool OnProgress(Turn& turn, const Worker& worker, const Frame& progress) {
  InFlight& in_flight = turn.books.in_flight;
  RunningCall* running = in_flight.FindByToken(RequestId(progress->body["progressToken"]));
  if (running == nullptr) return true;  // A task's progress outlives its call.
  if (running->worker != worker.id) return false;
  in_flight.SetTimeout(*running, After(turn.attended_now(), running->patience));
  const std::optional<double> value = progress->body["progress"].Number();
  Call& call = running->call;
  if (value > call.progress) {
    call.progress = value;
    return true;
  }
  return !call.may_have_run();  // A replay counts from the start again, and progress must rise.
}

// From here on the listen is session state, not a call.
void OnListenAcknowledged(Turn& turn, Worker& worker, const Frame& acknowledgement) {
  Books& books = turn.books;
  const RequestId id(acknowledgement->subscription);
  if (AwaitsListen(worker, id)) return OnRestoreAnswered(turn, worker, acknowledgement);
  const RunningCall* running = FindRunning(books, worker, id);
  if (running == nullptr || running->call.request->method != Method::kListen) return;
  const Frame listen = running->call.request;
  if (books.memory.ledger.Record(Kind::kListen, id.key(), listen))
    Forget(turn, Land(turn, worker, id).call);
  turn.SendToClient(books.session.dialect().Acknowledge(listen, acknowledgement));
}

// Returns whether the client is to see it, as it is.
bool OnNotification(Turn& turn, Worker& worker, const Frame& notification) {
  Books& books = turn.books;
  // A worker that is stopping is read even while the client takes nothing, so it must not flood.
  const bool in_service = Is<Worker::Active, Worker::Retiring>(worker.role);
  const bool serves = in_service ? !(worker.process.stopping() && books.attended.paused())
                                 : worker.running_calls > 0 && !books.attended.paused();
  const bool speaks_for_session = serves && worker.active();
  switch (notification->method) {
    case Method::kRequestFinished:
      worker.cancelled.Free(RequestId(notification->body["requestId"]));
      return false;
    case Method::kCancelled:
      if (!OnCallbackCancelled(turn, worker, notification)) {
        OnListenEnded(turn, worker, RequestId(notification->body["requestId"]), notification);
      }
      return false;
    case Method::kListenAcknowledged:
      OnListenAcknowledged(turn, worker, notification);
      return false;
    case Method::kProgress:
      return serves && OnProgress(turn, worker, notification);
    case Method::kToolsChanged:
      worker.tools.OnChangeAnnounced();
      return speaks_for_session;
    case Method::kPromptsChanged:
      worker.prompts.OnChangeAnnounced();
      return speaks_for_session;
    case Method::kResourcesChanged:
    case Method::kResourceUpdated:
      return speaks_for_session;
    case Method::kTaskStatus:
      if (serves) books.open_work.OnTaskStatus(notification, turn.now);
      return serves;
    case Method::kElicitationComplete:
      books.open_work.OnElicitationComplete(notification);
      return serves;
    default:
      return notification->subscription ? speaks_for_session : serves;
  }
}

void OnFrame(Turn& turn, Worker& worker, const Frame& frame) {
  if (frame.is_response()) {
    OnWorkerResponse(turn, worker, frame);
  } else if (frame->kind == FrameKind::kRequest) {
    OnWorkerRequest(turn, worker, frame);
  } else if (OnNotification(turn, worker, frame)) {
    turn.SendToClient(frame.text());
  }
}

// Returns whether all of its members are frames.
bool OnBatch(Turn& turn, Worker& worker, const Batch& batch) {
  const std::vector<Frame> frames = batch.Frames();
  for (const Frame& frame : frames) OnFrame(turn, worker, frame);
  return frames.size() == batch.members.size();
}

void OnOutline(Turn& turn, Worker& worker, const Frame& outline) {
  if (outline.is_response()) {
    OnOversizeResponse(turn, worker, outline);
  } else if (outline->kind == FrameKind::kRequest) {
    RefuseCallback(turn, worker, outline->id_text.text(),
                   "the request is too large or too deep (--max-frame)");
  } else {
    ++turn.books.tally.dropped_frames;
  }
}

void OnOversize(Turn& turn, Worker& worker, const Oversize& oversize) {
  turn.Log(Occurrence::kWarning, worker,
           Cat("wrote a line over ", Spell(turn.settings.max_frame),
               " (--max-frame) or nested over ", kMaxDepth, " deep"));
  const std::vector<Frame> outlines = oversize.Outlines();
  if (outlines.empty()) ++turn.books.tally.dropped_frames;
  for (const Frame& outline : outlines) OnOutline(turn, worker, outline);
}

}  // namespace

void OnWorkerLine(Turn& turn, Worker& worker, const event::WorkerLine& output) {
  const std::string_view text = output.line.text.view();
  const auto noise = [&] { OnNoise(turn, worker, text, output.unmasked.view()); };
  Match(
      output.line.content, [&](const Frame& frame) { OnFrame(turn, worker, frame); },
      [&](const Batch& batch) {
        if (OnBatch(turn, worker, batch)) return;
        if (batch.Frames().empty()) return noise();
        OnNoise(turn, worker, "(a batch of frames and other values)", text);  // Nothing masked it.
      },
      [&](const Glued& glued) {
        noise();
        if (!QuotesCallbackAnswer(worker, glued.response))
          OnGarbledResponse(turn, worker, glued.response);
      },
      [&](const Oversize& oversize) { OnOversize(turn, worker, oversize); },
      [&](const Malformed& malformed) {
        // A response that was cut short, as by a crash, would put a result in our log.
        if (malformed.is_json || !IsTornFrame(text)) return noise();
        ++turn.books.tally.dropped_frames;
        turn.Log(Occurrence::kWarning, worker, "wrote a frame that is not whole");
      },
      [&](Blank) { noise(); });
  worker.cancelled.OnOutput(turn.attended_now(), turn.settings);
}

void OnWorkerStderr(Turn& turn, Worker& worker, const SharedText& lines,
                    const SharedText& unmasked) {
  if (!turn.settings.forward_stderr) return;
  worker.output.Append(lines.view());
  turn.actions.emplace_back(action::RelayOutput{worker.id, lines, unmasked});
}

}  // namespace understudy
