#include "core/engine/routing/worker_output.h"

#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/recovery/takeover.h"
#include "core/engine/rollover/health.h"
#include "core/engine/routing/listens.h"
#include "core/engine/routing/lost_answers.h"
#include "core/engine/routing/progress.h"
#include "core/engine/routing/responses.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Kind = RestoreLog::Kind;

constexpr size_t kLongestNoise = size_t{16} * 1024;

SharedText AsLogLine(std::string_view text) {
  return SharedText(Abridge(text, kLongestNoise) + "\n");
}

void OnNoise(StepContext& step, Worker& worker, std::string_view text, std::string_view unmasked) {
  ++step.engine.counters.noise_lines;
  OnWorkerStderr(step, worker, AsLogLine(text),
                 unmasked.empty() ? std::nullopt : std::optional(AsLogLine(unmasked)));
}

// From here on the listen is session state, not a call.
void OnListenAcknowledged(StepContext& step, Worker& worker, const Frame& acknowledgement) {
  Engine& engine = step.engine;
  const RequestId id(acknowledgement->subscription);
  if (AwaitsListen(worker, id)) return OnRestoreAnswered(step, worker, acknowledgement);
  const RunningCall* running = FindRunning(engine, worker, id);
  if (running == nullptr || running->call.request->method != Method::kListen) return;
  const Frame listen = running->call.request;
  if (engine.restore_log.Record(Kind::kListen, id.key(), listen))
    Forget(step, TakeInFlight(step, id).call);
  step.SendToClient(engine.session.dialect().Acknowledge(listen, acknowledgement));
}

// Returns whether the client is to see it, as it is.
bool OnNotification(StepContext& step, Worker& worker, const Frame& notification) {
  Engine& engine = step.engine;
  // A worker that is stopping is read even while the client takes nothing, so it must not flood.
  const bool in_service = Is<Worker::Active, Worker::Retiring>(worker.role());
  const bool serves = in_service
                          ? !(worker.process.stopping() && engine.attended.paused())
                          : engine.in_flight.CountIn(worker.id) > 0 && !engine.attended.paused();
  const bool speaks_for_session = serves && worker.active();
  switch (notification->method) {
    case Method::kRequestFinished:
      worker.cancelled.Free(RequestId(notification->body["requestId"]));
      return false;
    case Method::kCancelled:
      if (!OnCallbackCancelled(step, worker, notification)) {
        OnListenEnded(step, worker, RequestId(notification->body["requestId"]), notification);
      }
      return false;
    case Method::kListenAcknowledged:
      OnListenAcknowledged(step, worker, notification);
      return false;
    case Method::kProgress:
      return serves && OnProgress(step, worker, notification);
    case Method::kToolsChanged:
      worker.tools.OnChangeAnnounced(step.now);
      return speaks_for_session && engine.announcements.Admit(notification, step.now);
    case Method::kPromptsChanged:
      worker.prompts.OnChangeAnnounced(step.now);
      return speaks_for_session && engine.announcements.Admit(notification, step.now);
    case Method::kResourcesChanged:
      return speaks_for_session && engine.announcements.Admit(notification, step.now);
    case Method::kResourceUpdated:
      return speaks_for_session;
    case Method::kTaskStatus:
      if (serves) engine.open_work.OnTaskStatus(notification, step.now);
      return serves;
    case Method::kElicitationComplete:
      engine.open_work.OnElicitationComplete(notification);
      return serves;
    default:
      return notification->subscription ? speaks_for_session : serves;
  }
}

void OnFrame(StepContext& step, Worker& worker, const Frame& frame) {
  if (frame.is_response() && !frame->id.valid()) {
    OnNamelessResponse(step, worker, frame);
  } else if (frame.is_response()) {
    // A client must hear of what a call has changed before it has that call's answer.
    if (step.engine.announcements.deadline() && step.engine.in_flight.Has(frame->id))
      PassOnAnnouncements(step);
    OnWorkerResponse(step, worker, frame);
  } else if (frame->kind == FrameKind::kRequest) {
    OnWorkerRequest(step, worker, frame);
  } else if (OnNotification(step, worker, frame)) {
    step.SendToClient(frame.text());
  }
}

void OnTrailer(StepContext& step, Worker& worker, const std::string& text) {
  const Line line = Decoder(Decoder::Source::kWorker).Decode(text);
  if (const auto* fragment = std::get_if<Fragment>(&line.content))
    return OnFragment(step, worker, *fragment);
  OnNoise(step, worker, "(text after a response)", text);  // Nothing has masked it.
  if (const auto* glued = std::get_if<Glued>(&line.content))
    OnGarbledResponse(step, worker, glued->response);
}

// Returns whether all of its members are frames.
bool OnBatch(StepContext& step, Worker& worker, const Batch& batch) {
  if (batch.mended && DoubtIfOnlyALog(step, worker, batch)) return true;
  const std::vector<Frame> frames = batch.Frames();
  for (const Frame& frame : frames) {
    if (batch.trailer.empty() || !worker.QuotesCallbackAnswer(frame)) OnFrame(step, worker, frame);
  }
  if (!batch.trailer.empty()) OnTrailer(step, worker, batch.trailer);
  return frames.size() == batch.members.size();
}

void OnOutline(StepContext& step, Worker& worker, const Frame& outline) {
  if (outline.is_response() && !outline->id.valid()) {
    OnFragment(step, worker, {});
  } else if (outline.is_response()) {
    OnOversizeResponse(step, worker, outline);
  } else if (outline->kind == FrameKind::kRequest) {
    RefuseCallback(step, worker, outline->id_text.text(),
                   "the request is too large or too deep (--max-frame)");
  } else {
    ++step.engine.counters.dropped_frames;
  }
}

void OnOversize(StepContext& step, Worker& worker, const Oversize& oversize) {
  step.Log(Occurrence::kWarning, worker,
           Cat("wrote a line over ", Spell(step.settings.max_frame),
               " (--max-frame) or nested over ", kMaxDepth, " deep"));
  const std::vector<Frame> outlines = oversize.Outlines();
  if (outlines.empty()) ++step.engine.counters.dropped_frames;
  for (const Frame& outline : outlines) OnOutline(step, worker, outline);
}

}  // namespace

void OnWorkerLine(StepContext& step, Worker& worker, const event::WorkerLine& output) {
  const std::string_view text = output.line.text.view();
  // For our stderr. A checkpoint must not get even there.
  const std::string_view printed =
      step.engine.checkpoints.Awaits(worker.id)
          ? ""
          : (output.unmasked.size() > 0 ? output.unmasked.view() : text);
  const auto noise = [&] { OnNoise(step, worker, text, output.unmasked.view()); };
  Match(
      output.line.content,
      [&](const Frame& frame) {
        OnFrame(step, worker, frame);
        if (frame.is_response()) worker.OnProperResponse();
      },
      [&](const Batch& batch) {
        if (OnBatch(step, worker, batch)) return;
        if (batch.Frames().empty()) return noise();
        OnNoise(step, worker, "(a batch of frames and other values)", text);  // Nothing masked it.
      },
      [&](const Glued& glued) {
        OnNoise(step, worker, Cat(text.substr(0, glued.prefix_size), "(a response)"), printed);
        OnGarbledResponse(step, worker, glued.response);
      },
      [&](const Fragment& fragment) { OnFragment(step, worker, fragment); },
      [&](const Oversize& oversize) { OnOversize(step, worker, oversize); },
      [&](const Malformed& malformed) {
        // A response that was cut short, as by a crash, would put a result in our log.
        if (malformed.is_json || !IsTornFrame(text)) {
          if (!IsPieceOfJson(text)) return noise();
          ++step.engine.counters.noise_lines;
          return OnWorkerStderr(step, worker, {},
                                printed.empty() ? SharedText() : AsLogLine(printed));
        }
        ++step.engine.counters.dropped_frames;
        step.Log(Occurrence::kWarning, worker, "wrote a frame that is not whole");
      },
      [&](Blank) { noise(); });
  worker.cancelled.OnOutput(step.attended_now(), step.settings);
  worker.silence.Restart(step.attended_now());
}

void PassOnAnnouncements(StepContext& step) {
  for (const Frame& held : step.engine.announcements.Take(step.now)) {
    if (!held->subscription || step.engine.IsClientId(RequestId(held->subscription)))
      step.SendToClient(held.text());
  }
}

void OnWorkerStderr(StepContext& step, Worker& worker, const SharedText& lines,
                    const std::optional<SharedText>& unmasked) {
  JudgeOutput(step, worker, lines.view());
  if (Candidate* candidate = worker.candidate()) candidate->OnOutput(lines.view());
  if (!step.settings.forward_stderr) return;
  worker.output.Append(lines.view());
  step.actions.emplace_back(action::RelayOutput{worker.id, lines, unmasked});
}

}  // namespace understudy
