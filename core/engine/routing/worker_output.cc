#include "core/engine/routing/worker_output.h"

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/progress.h"
#include "core/engine/routing/responses.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/compose.h"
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
  if (engine.restore_log.Record(Kind::kListen, id.key(), listen)) {
    Forget(step, TakeInFlight(step, id).call);
    // A successor that serves already was restored without it.
    if (Worker* active = engine.workers.active(); active != nullptr && active != &worker)
      active->OnListenCut(id);
  }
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

namespace {

// A frame that is cut short is often a crash's last word, and the crash is the better news.
constexpr Duration kPatienceAfterFragment = 1s;
constexpr size_t kLongestQuotedError = 500;

// `what` continues "The server".
void Doubt(StepContext& step, Worker& worker, const RequestId& id, const std::string& what,
           Timeout patience = std::nullopt) {
  const Settings& settings = step.settings;
  const Duration grace = settings.cancel_grace.value_or(kDefaultCancelGrace);
  worker.nameless.Clear(id);
  if (RunningCall* running = FindRunning(step.engine, worker, id)) {
    if (running->garbled) return;
    running->garbled = what;
    const bool is_safe =
        step.engine.SafetyOf(running->call.request, worker).repeat() != Safety::Repeat::kNever;
    KeepEarliest(patience,
                 Timeout(is_safe ? grace : settings.hang_timeout.value_or(kDefaultHangTimeout)));
    KeepEarliest(running->patience, patience);
    step.engine.in_flight.SetTimeout(*running, After(step.attended_now(), running->patience));
    step.Log(Occurrence::kWarning, worker,
             Cat("printed what may be the answer to ", LabelOf(running->call.request),
                 ", in a form that cannot be delivered"));
  } else if (IsOurs(worker, id)) {
    worker.asked.GiveUpAt(step.now + grace, ErrorInPlaceOf(id, what));
  }
}

// A server may ignore some requests for good. They must not keep the others under suspicion, so a
// client's is doubted at once, and ours count only if no call can be meant.
void DoubtAny(StepContext& step, Worker& worker, std::string what) {
  const bool modern = Is<Dialect::Modern>(step.engine.session.dialect().era());
  std::vector<RequestId> ids;
  for (const RunningCall* running : step.engine.in_flight.List()) {
    if (running->worker != worker.id || running->garbled) continue;
    const Frame& request = running->call.request;
    if (running->ignored || (request->method == Method::kDiscover && !modern)) {
      Doubt(step, worker, request->id, what);
    } else {
      ids.push_back(request->id);
    }
  }
  const auto asker = ids.empty() ? NamelessAnswers::Asker::kUs : NamelessAnswers::Asker::kClient;
  if (ids.empty()) ids = worker.asked.Awaited();
  const RestoreLog::Entry* entry = worker.candidate() ? worker.candidate()->awaited() : nullptr;
  if (entry != nullptr && entry->kind == RestoreLog::Kind::kListen)
    ids.push_back(entry->request->id);
  worker.nameless.Add(asker, ids, std::move(what));
}

}  // namespace

void OnGarbledResponse(StepContext& step, Worker& worker, const Frame& response) {
  if (worker.QuotesCallbackAnswer(response)) return;

  Doubt(step, worker, MeantBy(worker, response->id),
        "printed a response behind other text on its stdout");
}

bool DoubtIfOnlyALog(StepContext& step, Worker& worker, const Batch& mended) {
  for (const Frame& response : mended.Frames()) {
    const RequestId id = MeantBy(worker, response->id);
    const RunningCall* running = FindRunning(step.engine, worker, id);
    if (!worker.is_proper() || running == nullptr ||
        running->call.request->method != Method::kToolsCall)
      continue;
    const bool fits = response->kind == FrameKind::kResult &&
                      (response->body["content"].is_array() || LeavesWorkOpen(response));
    if (fits) continue;
    Doubt(step, worker, id, "printed a response that lacks the member jsonrpc");
    return true;
  }
  return false;
}

void DoubtTwinOf(StepContext& step, Worker& worker, const RequestId& id) {
  Doubt(step, worker, id.Twin(), "sent a response under an id that may be another call's");
}

void OnFragment(StepContext& step, Worker& worker, const Fragment& fragment) {
  ++step.engine.counters.dropped_frames;
  step.Log(Occurrence::kWarning, worker, "wrote a frame that is not whole");
  const std::string what = "printed a response that is not whole";
  const RequestId& id = fragment.id;
  if (!id.valid()) return DoubtAny(step, worker, what);

  Doubt(step, worker, MeantBy(worker, id), what, kPatienceAfterFragment);
}

void OnNamelessResponse(StepContext& step, Worker& worker, const Frame& response) {
  worker.OnResponse(step.now);
  ++step.engine.counters.dropped_frames;
  const bool failed = response->kind == FrameKind::kError;
  // Some servers answer notifications, and that must not cut a slow call short.
  if (!failed && response->body.Members().empty()) return;
  const bool is_idle = step.engine.in_flight.CountIn(worker.id) == 0;
  if (response->body["code"].Number() != kParseError && worker.nameless.BlameNotification(is_idle))
    return;
  DoubtAny(step, worker,
           failed ? Cat("sent an error with no id (",
                        Abridge(response->body["message"].String(), kLongestQuotedError), ")")
                  : "sent a result with no id");
}

void AttributeLostAnswers(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    while (const auto verdict = worker.nameless.TakeVerdict()) {
      for (const RequestId& request : verdict->requests)
        Doubt(step, worker, request, verdict->what);
    }
  }
}

void ExpireLostAnswers(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    while (const std::optional<Frame> stand_in = worker.asked.TakeGivenUp(step.now)) {
      const std::optional<Purpose> purpose = worker.asked.PurposeOf((*stand_in)->id);
      if (purpose == Purpose::kTools || purpose == Purpose::kPrompts) {
        // Its contracts are still worth having, so the request stays open.
        worker.OnResponse(step.now);
        (purpose == Purpose::kTools ? worker.tools : worker.prompts)
            .GiveUp("its list came in a form that cannot be read");
      } else if (IsOurs(worker, (*stand_in)->id)) {
        OnWorkerResponse(step, worker, *stand_in);
      }
    }
  }
}

namespace {

constexpr Duration kTimeToDie = 250ms;

}  // namespace

bool OnListenEnded(StepContext& step, Worker& worker, const RequestId& id, const Frame& frame) {
  return worker.active() && step.engine.restore_log.Has(RestoreLog::Kind::kListen, id.key()) &&
         worker.listen_ends.Add({id, frame.text(), step.now + kTimeToDie});
}

void PassOnListenEnds(StepContext& step) {
  Worker* const active = step.engine.workers.active();
  if (active == nullptr) return;
  while (const std::optional<ListenEnds::End> end = active->listen_ends.TakeDue(step.now)) {
    if (step.engine.restore_log.Erase(RestoreLog::Kind::kListen, end->listen.key()))
      step.SendToClient(end->line);
  }
}

Deadline ListenDeadline(const Engine& engine) {
  const Worker* active = engine.workers.active();
  return active != nullptr ? active->listen_ends.deadline() : Deadline();
}

}  // namespace understudy
