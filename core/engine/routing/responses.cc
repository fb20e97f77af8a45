#include "core/engine/routing/responses.h"

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/catalogs.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/notices.h"
#include "core/engine/routing/worker_output.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

void OnPage(StepContext& step, Worker& worker, Listing& listing, const Frame& response) {
  const auto reason = step.engine.session.dialect().WhyUnfit(listing.method(), response);
  if (reason && worker.candidate() != nullptr)
    return FailCandidate(step, worker, Cat("is unfit: ", *reason));
  if (listing.OnPage(response, step.settings.overrides, step.now)) OnListed(step, worker, listing);
}

SharedText Edited(StepContext& step, const Worker& worker, const Call& call,
                  const Frame& response) {
  const Method method = call.request->method;
  const bool is_a_tools = method == Method::kToolsCall || method == Method::kTasksResult;
  return is_a_tools ? WithNotices(step, worker, call, response)
                    : AsClientSees(step.engine, method, response);
}

void ObserveClientListing(StepContext& step, Worker& worker, const RunningCall& running,
                          const Frame& result) {
  Engine& engine = step.engine;
  const Frame& request = running.call.request;
  const bool of_tools = request->method == Method::kToolsList;
  bool outdated = !worker.active();
  if (of_tools || request->method == Method::kPromptsList) {
    Listing& listing = of_tools ? worker.tools : worker.prompts;
    if (listing.ObserveClientListing(request, result, running.epoch, step.settings.overrides,
                                     step.now))
      OnListed(step, worker, listing);
    outdated = outdated && !Compare(listing.catalog(), of_tools ? engine.published.tools()
                                                                : engine.published.prompts())
                                .empty();
  }
  engine.cursors.OnIssued(request->method, result, !outdated);
  // This listing comes after the announcement of its successor's, and would be taken for that.
  if (outdated) Announce(step, ListOf(request->method));
}

Failure TooLarge(const Settings& settings) {
  return Failure::Unknown(Failure::Reason::kFrameTooLarge,
                          Cat("The server's answer is ", OverTheLimits(settings)));
}

// A server with no tools is not broken, unless the model is there to write its first.
bool ListDespite(StepContext& step, const Worker& worker, const Call& call, const Frame& error) {
  return (error->body["code"].Number() != kMethodNotFound || step.settings.agent_tools) &&
         ListInPlace(step, call,
                     {Abridge(error->body["message"].String(), 500), worker.output.Text()});
}

// A client that gets this error gives the server up, though its developer is about to mend it.
bool FailsToOpen(const Engine& engine, const Call& call, const Frame& response) {
  return call.request->method == Method::kInitialize && response->kind == FrameKind::kError &&
         response->body["code"].Number() == kInternalError && engine.settings.develops() &&
         engine.settings.max_replays > 0 && !engine.stand_in.over() && !engine.closing.begun();
}

void PassOn(StepContext& step, const Worker& worker, const Call& call, const Frame& response) {
  Engine& engine = step.engine;
  const bool succeeded = response->kind == FrameKind::kResult;
  if (call.batch && engine.batches.bytes() + response.size() > step.settings.max_frame) {
    Fail(step, call, TooLarge(step.settings));
  } else if (succeeded || !ListDespite(step, worker, call, response)) {
    Answer(step, call, Edited(step, worker, call, response),
           /*is_error=*/!succeeded || response->is_error.is_true());
  }
}

// What it left in memory, it left in the worker that has gone.
void AnswerCompleted(StepContext& step, const Worker& worker, const CompletedCall& completed) {
  const Frame& request = completed.call.request;
  PassOn(step, worker, completed.call, completed.response);
  if (step.engine.SafetyOf(request, worker).contract().stateless()) return;
  LoseState(step, Cat("the tool ", Abridge(request->tool, 100),
                      " changed it in a worker that was lost before it answered"));
}

void OnPrivateAnswer(StepContext& step, Worker& worker, Purpose purpose, const Frame& response) {
  if (worker.candidate() != nullptr && response->kind == FrameKind::kError)
    worker.candidate()->OnOutput(response->body["message"].String());
  switch (purpose) {
    case Purpose::kOpening:
      return OnOpeningAnswered(step, worker, response);
    case Purpose::kDiscovery:
      return OnDiscovered(step, worker, response);
    case Purpose::kTools:
      return OnPage(step, worker, worker.tools, response);
    case Purpose::kPrompts:
      return OnPage(step, worker, worker.prompts, response);
    case Purpose::kRestoring:
      return OnRestoreAnswered(step, worker, response);
    case Purpose::kTask:
      return OnTaskQuestionAnswered(step, response);
    case Purpose::kHealth:
      return OnHealthTested(step, worker, response);
    case Purpose::kVerdict:
      if (const auto completed = OnVerdict(step, worker, response))
        AnswerCompleted(step, worker, *completed);
      return;
    case Purpose::kCheckpoint:
      return OnCheckpointAnswered(step, worker, response);
    case Purpose::kLiveness:
      return worker.cancelled.OnPingAnswered();
  }
}

void Deliver(StepContext& step, Worker& worker, const Frame& response) {
  Engine& engine = step.engine;
  const RunningCall running = TakeInFlight(step, response->id);
  const Call& call = running.call;
  engine.in_flight.OnOvertakenBy(running);
  engine.holdoff.OnAnswered();
  if (running.sent.may_write) worker.process.OnWrite(step.now);
  const bool succeeded = response->kind == FrameKind::kResult;
  if (worker.OnCallAnswered() && worker.active() && worker.generation.release) {
    engine.generations.set_fallback(worker.generation);
  }
  const Session::Terms terms = engine.session.terms();
  engine.session.OnAnswered(call.request, response);
  if (engine.session.terms() != terms && worker.tools.failure())
    worker.tools.OnChangeAnnounced(step.now);
  engine.open_work.OnAnswered(call.request, response,
                              {worker.id, call.arrival, running.sent.may_write}, step.now);

  if (succeeded && LeavesWorkOpen(response))
    engine.finished_tasks.Forget(TaskIn(response)["taskId"]);
  if (succeeded && !response->is_error.is_true() && !response->result_type.Spells("input_required"))
    engine.guard.OnSucceeded(call.arrival);
  PassOn(step, worker, call, response);
  RememberEffects(step, worker, call.request, response);
  JudgeAnswer(step, worker, call.request, response);
  worker.cancelled.OnAnswered(call.arrival, step.settings);
  if (call.request->method == Method::kToolsCall) {
    engine.loop_guard.OnToolAnswered();
    if (succeeded) engine.probation.OnToolResult(worker.generation, step.now);
  }
  if (call.request->method == Method::kDiscover) OnDiscovered(step, worker, response);
  if (succeeded && IsListing(call.request->method))
    ObserveClientListing(step, worker, running, response);
  if (worker.active()) LearnFromAnswer(step, worker, call.request, response);
  if (!engine.stand_in.over()) NoteServerAnswered(step, call.request, response);
}

// `outcome` serves where it matters only how the request ended. It is `response` itself, unless
// that stands in for an oversize answer.
void Route(StepContext& step, Worker& worker, const Frame& response, const Frame& outcome) {
  Engine& engine = step.engine;
  const RequestId& id = response->id;
  worker.OnResponse(step.now);
  worker.nameless.OnProperAnswer();
  if (const std::optional<Purpose> purpose = worker.asked.PurposeOf(id)) {
    worker.asked.Forget(id);
    worker.nameless.Clear(id);
    OnPrivateAnswer(step, worker, *purpose, *purpose == Purpose::kRestoring ? outcome : response);
  } else if (const RunningCall* running = FindRunning(engine, worker, id)) {
    if (!FailsToOpen(engine, running->call, response)) return Deliver(step, worker, response);
    worker.output.Append(response->body["message"].String() + "\n");
    Condemn(step, worker, "for answering initialize with an internal error");
  } else if (AwaitsListen(worker, id)) {
    OnRestoreAnswered(step, worker, response);
  } else if (!OnListenEnded(step, worker, id, response)) {
    ++engine.counters.dropped_frames;
    if (engine.queue.requests() + engine.in_flight.size() == 0) engine.stand_in.OnSignOfLife();
    // The client no longer wants it, but the server did the work.
    if (const auto late = worker.cancelled.Free(id)) {
      if (late->may_write) worker.process.OnWrite(step.now);
      RememberEffects(step, worker, late->request, outcome);
    } else if (step.settings.remote) {
      DoubtTwinOf(step, worker, id);
    }
  }
}

// `response` under the id of the one request that can be meant.
Frame Respelled(Engine& engine, const Worker& worker, const Frame& response) {
  const RequestId twin = MeantBy(worker, response->id);
  if (twin == response->id) return response;
  if (const RunningCall* running = FindRunning(engine, worker, twin))
    return Reread(WithId(response, running->call.request->id_text.text()));
  const bool is_awaited = IsOurs(worker, twin) || worker.cancelled.Find(twin) != nullptr;
  return is_awaited ? Reread(WithId(response, twin.Json())) : response;
}

}  // namespace

void OnWorkerResponse(StepContext& step, Worker& worker, const Frame& response) {
  if (!worker.spellings.CannotBeMeant(response->id)) return Route(step, worker, response, response);
  const Frame respelled = Respelled(step.engine, worker, response);
  Route(step, worker, respelled, respelled);
}

void OnOversizeResponse(StepContext& step, Worker& worker, const Frame& as_it_came) {
  const Frame outline = Respelled(step.engine, worker, as_it_came);
  if (FindRunning(step.engine, worker, outline->id) != nullptr) {
    worker.OnResponse(step.now);
    const Call call = TakeInFlight(step, outline->id).call;
    if (call.request->method == Method::kInitialize) step.engine.session.OnInitializeLost();
    Fail(step, call, TooLarge(step.settings));
    return RememberEffects(step, worker, call.request, outline);
  }

  Route(step, worker, ErrorInPlaceOf(outline->id, "gave an answer that is too large"), outline);
}

bool IsOurs(const Worker& worker, const RequestId& id) {
  return worker.asked.Has(id) || AwaitsListen(worker, id);
}

RequestId MeantBy(const Worker& worker, const RequestId& id) {
  return worker.spellings.CannotBeMeant(id) && !IsOurs(worker, id) ? id.Twin() : id;
}

Frame ErrorInPlaceOf(const RequestId& id, std::string_view why) {
  return Reread(ComposeError(id.Json(), kInternalError, Cat("[understudy] The server ", why)));
}

RunningCall* FindRunning(Engine& engine, const Worker& worker, const RequestId& id) {
  RunningCall* running = engine.in_flight.Find(id);
  return running != nullptr && running->worker == worker.id ? running : nullptr;
}

}  // namespace understudy
