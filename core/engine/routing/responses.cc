#include "core/engine/routing/responses.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <string>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/catalogs.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/routing/dispatch.h"
#include "core/engine/routing/worker_output.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/mcp/follow_ups.h"
#include "core/mcp/notice_member.h"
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

namespace {

std::string WhyStale(const Engine& engine, const Worker& worker) {
  if (!engine.generations.IsStale(worker.generation))
    return Cat(*engine.loop_guard.restless(), " keeps changing, and is loaded only once it rests.");
  if (!worker.active()) return "The call began before the saved code was loaded.";
  if (!engine.rollover.blocker().empty()) {
    return Cat("The saved code is waiting to be loaded: ", engine.rollover.blocker(), ".");
  }
  if (engine.rollover.in<rollover::Building>()) return "The build is still running.";
  const std::optional<Rejection>& rejection = engine.generations.last_rejection();
  if (engine.rollover.under_way() || !rejection) return "A rollover is under way.";
  return Cat(worker.predates_save() ? "The saved code was rejected: "
                                    : "The server was started from what was on disk after ",
             rejection->reason, ".", rejection->output.empty() ? "" : "\nLast output:\n",
             rejection->output);
}

std::string DescribeChange(std::string_view how, const std::vector<std::string>& tools) {
  constexpr size_t kMostNamed = 20;
  if (tools.empty()) return {};
  std::string text = Cat(" Tools ", how, ": ");
  for (size_t at = 0; at < std::min(tools.size(), kMostNamed); ++at)
    text += Cat(at == 0 ? "" : ", ", Abridge(tools[at], 100));
  return Cat(
      text, tools.size() > kMostNamed ? Cat(" and ", tools.size() - kMostNamed, " more") : "", ".");
}

std::string TakeNotice(Engine& engine, const Worker& worker, bool ran_twice, Staleness staleness) {
  std::string notice;
  if (const auto how = worker.active() ? engine.notices.TakeRestart() : std::nullopt) {
    notice +=
        Cat(" ", DescribeRestart(engine, *how, engine.guard.up()), ". This call ran afterwards.");
    engine.guard.OnListShown(engine.now());
  }
  if (const SharedCatalog before = worker.active() ? engine.notices.TakeToolsBefore() : nullptr) {
    const Catalog::Difference tools = Compare(before, engine.published.tools());
    notice += DescribeChange("added", tools.added) + DescribeChange("changed", tools.changed) +
              DescribeChange("removed", tools.removed);
  }
  if (const auto instructions = engine.notices.TakeInstructions()) {
    notice += Cat(
        " The server's instructions at the start of this session were incomplete or out of date. ",
        instructions->empty() ? "It now has none." : Cat("They are now:\n", *instructions, "\n"));
  }
  if (const auto went_back = worker.active() ? engine.notices.TakeWentBack() : std::nullopt)
    notice += Cat(" ", *went_back);
  if (ran_twice) {
    notice +=
        " The server was lost during this call, so the call ran twice. This is the second result: "
        "the first run may already have made the change.";
  }
  if (const auto ignored = engine.notices.TakeIgnored()) notice += Cat(" ", *ignored);
  if (staleness != Staleness::kCurrent) {
    notice += Cat(" This result ", staleness == Staleness::kStale ? "came" : "may have come",
                  " from older code than is saved. ", WhyStale(engine, worker));
  }
  return notice;
}

// Of a tool that was never listed, the client may know a schema that we do not.
bool ToolAdmitsNotice(const Engine& engine, const Worker& worker, const std::string& tool) {
  for (const SharedCatalog* tools : {&worker.tools.last_whole(), &engine.published.tools()}) {
    if (const Catalog::Entry* entry = *tools ? (*tools)->Find(tool) : nullptr)
      return AdmitsNotice(JsonView(entry->definition.view()));
  }
  return false;
}

}  // namespace

Staleness StalenessOf(const Engine& engine, const Worker& worker) {
  if (engine.generations.IsStale(worker.generation))
    return worker.predates_save() ? Staleness::kStale : Staleness::kDoubtful;
  return engine.loop_guard.restless() != nullptr ? Staleness::kDoubtful : Staleness::kCurrent;
}

SharedText WithNotices(StepContext& step, const Worker& worker, const Call& call,
                       const Frame& response) {
  Engine& engine = step.engine;
  const Staleness staleness =
      step.settings.develops() ? StalenessOf(engine, worker) : Staleness::kCurrent;
  const bool ran_twice =
      call.life.may_have_run() &&
      engine.SafetyOf(call.request, worker).repeat() == Safety::Repeat::kUnlessOverlapped;
  if (!step.settings.notices || response->kind != FrameKind::kResult ||
      (engine.notices.empty() && !ran_twice && staleness == Staleness::kCurrent)) {
    return response.text();
  }
  const bool admits = ToolAdmitsNotice(engine, worker, call.request->tool);
  const std::string news =
      HasRoomForNotice(response, admits) ? TakeNotice(engine, worker, ran_twice, staleness) : "";
  return news.empty() ? response.text() : WithNotice(response, admits, news);
}

namespace {

// A replay is never cut short, so one that hangs must be left for the client to give up on.
constexpr int kHangTimeoutsToKeepAlive = 5;

// Too small to overtake the server's next value, and large enough for a double to show it.
double JustAbove(std::optional<double> progress) {
  const double from = progress.value_or(0);
  return from + std::max(1e-9, std::abs(from) * 1e-15);
}

void Beat(StepContext& step, Call& call) {
  const Duration longest = kHangTimeoutsToKeepAlive *
                           std::max(kDefaultHangTimeout, step.settings.hang_timeout.value_or(0s));
  if (!call.is_request() || !call.request->progress_token || step.now - call.arrived_at > longest)
    return;
  step.engine.heartbeat.Start(step.now);
  const double progress = JustAbove(call.progress.highest);
  if (step.engine.attended.paused() || !std::isfinite(progress)) return;
  call.progress = {progress, /*was_ours=*/true};
  std::array<char, 32> digits{};
  const char* const end = std::to_chars(digits.begin(), digits.end(), progress).ptr;
  step.SendToClient(ComposeNotification(
      Method::kProgress, JsonObject()
                             .Json("progressToken", call.request->progress_token.text())
                             .Json("progress", {digits.data(), end})
                             .Build()));
}

}  // namespace

bool OnProgress(StepContext& step, const Worker& worker, const Frame& progress) {
  InFlight& in_flight = step.engine.in_flight;
  const RequestId token(progress->body["progressToken"]);
  RunningCall* running = in_flight.FindByToken(token);
  if (running == nullptr) return !worker.IsVoid(token);  // A task's progress outlives its call.
  if (running->worker != worker.id) return false;
  in_flight.SetTimeout(*running, After(step.attended_now(), running->patience));
  const std::optional<double> value = progress->body["progress"].Number();
  Call& call = running->call;
  if (value > call.progress.highest) {
    call.progress.highest = value;
    return true;
  }
  // A replay counts from the start again, and progress must rise.
  return call.life.replays() == 0 && !call.progress.was_ours;
}

void KeepCallsAlive(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.heartbeat.TakeBeat(step.now)) return;
  for (const RunningCall* running : engine.in_flight.List()) {
    if (running->call.life.replays() > 0)
      Beat(step, engine.in_flight.Find(running->call.request->id)->call);
  }
  engine.queue.ForEach([&](Call& call) { Beat(step, call); });
  engine.agent_calls.ForEach([&](Call& call) { Beat(step, call); });
}

}  // namespace understudy
