#include "core/engine/recovery/losses.h"

#include <algorithm>
#include <memory>
#include <set>

#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/session_state.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Reason = Failure::Reason;

constexpr int kCannotExecute = 127;
constexpr size_t kMostToolsNamed = 8;
constexpr size_t kLongestToolName = 100;

struct Resolution {
  size_t unread = 0;
  size_t replayed = 0;
  size_t in_doubt = 0;
  size_t failed = 0;
  size_t pings = 0;  // We have answered them.

  size_t read() const { return replayed + in_doubt + failed; }
};

// False once it was dismissed, or stopped because the session ends.
bool IsInService(const Engine& engine, const Worker& worker) {
  return !Is<Worker::Dismissed>(worker.role()) &&
         !(worker.active() && engine.workers.in<service::Stopped>());
}

bool WillBeProbed(const Engine& engine, const Worker& worker, const Call& call) {
  // A remote server may still be running it, whatever has become of the session.
  return !engine.settings.remote && worker.active() && IsInService(engine, worker) &&
         engine.SafetyOf(call.request, worker).can_be_probed();
}

// For a call that `worker` had read: why it cannot be replayed, or empty if it can.
std::optional<Failure> WhyNotReplayed(const Engine& engine, const Worker& worker,
                                      const RunningCall& running, const std::string& exit_reason) {
  const Call& call = running.call;
  const auto failure = [&](Reason reason, std::string_view why) {
    Failure told = Failure::Unknown(
        reason,
        Cat("The server ", exit_reason,
            engine.settings.remote ? ". It may have read this call" : ". It had read this call",
            why));
    if (!worker.forced_out())
      told.output = QuoteOutput(engine.settings, ReportOn(engine, worker, {}).output);
    return told;
  };
  const Reason lost = worker.forced_out() ? Reason::kForcedRollover : Reason::kWorkerLost;
  const Safety safety = engine.SafetyOf(call.request, worker);
  if (engine.closing.begun() && !IsInService(engine, worker))
    return failure(lost, ", and the session is ending");
  if (safety.repeat() == Safety::Repeat::kNever || running.sent.declared_unsafe) {
    return failure(lost, WillBeProbed(engine, worker, call)
                             ? ", and its successor could not say whether it ran"
                             : ", which is not declared safe to repeat");
  }
  if (engine.HasExpiredContract(running))
    return failure(lost, ", and the list that declared it safe to repeat had expired");
  if (!safety.MayRepeat(call.life.overlapped())) {
    return failure(lost, ", and repeating it could undo a write that ran beside it");
  }
  // A client that probes with server/discover falls back to a handshake if it gets an error.
  if (call.request->method == Method::kDiscover &&
      !Is<Dialect::Modern>(engine.session.dialect().era()))
    return failure(lost, "");
  if (engine.settings.max_replays == 0)
    return failure(lost, ", and replays are off (--max-replays)");
  // A failed opening costs the whole session, so it is tried for as long as workers are.
  if (call.life.replays() >= engine.settings.max_replays &&
      call.request->method != Method::kInitialize) {
    return failure(Reason::kReplayExhausted,
                   Cat(", after ", Count(call.life.replays(), "replay"), " (--max-replays)"));
  }
  return std::nullopt;
}

// It may be what ended the worker, and the session is alive whatever became of that.
bool IsPingForUs(const Engine& engine, const Call& call) {
  return call.request->method == Method::kPing && engine.settings.max_replays > 0;
}

// What they have loaded may lack the lost worker's last deeds.
void DismissCandidates(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    if (worker.candidate() != nullptr) Dismiss(step, worker);
  }
}

Resolution ResolveCalls(StepContext& step, const Worker& worker, ByteCount read,
                        const std::string& exit_reason) {
  Engine& engine = step.engine;
  Resolution resolution;
  std::vector<RunningCall> calls = engine.in_flight.TakeAll(worker.id);
  const uint64_t writes_begun = engine.in_flight.writes_sent() -
                                std::ranges::count_if(calls, [&](const RunningCall& running) {
                                  return running.sent.may_write && running.offset >= read;
                                });
  ByteCount last_read;
  for (const RunningCall& running : calls) {
    if (running.offset < read) last_read = std::max(last_read, running.offset);
  }
  for (RunningCall& running : calls) {
    if (running.offset < read) running.call.life.OnCut(running.sent.Overlaps(writes_begun));
    if (running.offset >= read) {
      ++resolution.unread;
    } else if (IsPingForUs(engine, running.call)) {
      if (running.offset == last_read && IsInService(engine, worker) && !worker.process.blamed() &&
          !running.ignored)
        engine.session.OnFatalPing();
      ++resolution.pings;
      Answer(step, running.call, engine.session.dialect().Result(running.call.request, {}));
      continue;
    } else if (const auto failure = WhyNotReplayed(engine, worker, running, exit_reason)) {
      RememberPossibleSetup(step, worker, running.call.request);
      if (!WillBeProbed(engine, worker, running.call)) {
        ++resolution.failed;
        Fail(step, running.call, *failure);
        continue;
      }
      ++resolution.in_doubt;
      const bool may_be_in_checkpoint =
          Is<Contract::Checkpointed>(
              engine.SafetyOf(running.call.request, worker).contract().state) &&
          engine.checkpoints.MayInclude(running.offset);
      running.call.life.Doubt({engine.workers.last_started(),
                               std::make_shared<const Failure>(*failure), may_be_in_checkpoint});
    } else {
      ++resolution.replayed;
      running.call.life.Replay();
    }
    Enqueue(step, std::move(running.call));
  }
  if (resolution.in_doubt > 0) DismissCandidates(step);
  engine.counters.replayed += resolution.replayed;
  engine.counters.resent_unread += resolution.unread;
  if (resolution.unread + resolution.read() > 0) {
    step.Log(Occurrence::kCallsSettled, worker,
             Cat("left ", Count(resolution.unread + resolution.read(), "call"), ": ",
                 resolution.unread, " unread, ", resolution.replayed, " to replay, ",
                 resolution.in_doubt > 0 ? Cat(resolution.in_doubt, " in doubt, ") : "",
                 resolution.failed, " failed"));
  }
  return resolution;
}

// The client's handshake, if it is under way, begins again with the next worker.
void RewindHandshake(StepContext& step) {
  Engine& engine = step.engine;
  if (const auto* early = engine.session.early_initialized())
    engine.queue.Add(Call{early->frame, early->arrival, step.now}, step.now);
  engine.session.OnInitializeLost();
}

void OnActiveLost(StepContext& step, const Worker& worker, const Resolution& resolution,
                  const std::string& exit_reason) {
  Engine& engine = step.engine;
  RewindHandshake(step);
  ReleaseState(step, worker, exit_reason);
  if (worker.forced_out()) {
    engine.workers.Recover();
    return;
  }
  const bool was_idle = worker.process.exited_cleanly() &&
                        resolution.read() + resolution.pings == 0 &&
                        !HasResourceSubscriptions(engine.restore_log);
  if (was_idle) NoteReplacement(step, worker, Cat(exit_reason, " and was restarted"));
  if (was_idle && resolution.unread == 0) {
    engine.workers.Stop(/*gave_up=*/false);
    return;
  }
  const FailureReport report = ReportOn(engine, worker, Cat("the worker ", exit_reason));
  engine.failures.OnOutage(report);
  if (!was_idle) {
    ++engine.counters.workers_lost;
    engine.failures.OnFailure(report);
    if (engine.session.live() && worker.loaded())
      engine.notices.OnCrash(Cat(exit_reason, " and was restarted"));
  }
  const bool goes_back = !was_idle && JudgeRelease(step, worker, report);
  ScheduleRestart(step, goes_back || worker.HasProvedHealthy(step.now));
}

// Such as ", while running add, search"; empty if it had read no call of a tool.
std::string RunningTools(const Engine& engine, const Worker& worker, ByteCount read) {
  std::vector<Frame> requests = worker.cancelled.Requests();
  for (const RunningCall* running : engine.in_flight.List()) {
    if (running->worker == worker.id && running->offset < read)
      requests.push_back(running->call.request);
  }
  std::set<std::string> tools;
  for (const Frame& request : requests) {
    if (request->method == Method::kToolsCall)
      tools.insert(Abridge(request->tool, kLongestToolName));
  }
  std::string text;
  size_t named = 0;
  for (const std::string& tool : tools) {
    if (named++ == kMostToolsNamed)
      return Cat(text, " and ", tools.size() - kMostToolsNamed, " more");
    text += Cat(text.empty() ? ", while running " : ", ", tool);
  }
  return text;
}

void OnWorkerGone(StepContext& step, Worker& worker, ByteCount read,
                  const std::string& exit_reason) {
  Engine& engine = step.engine;
  const bool dismissed = !IsInService(engine, worker);
  if (worker.served() && worker.loaded() && HoldsData(engine, worker))
    engine.probation.OnHeldData(worker.generation);
  if (worker.candidate() != nullptr) {
    FailCandidate(step, worker, exit_reason);
  } else {
    step.Log(dismissed ? Occurrence::kWorkerStopped : Occurrence::kWorkerLost, worker,
             dismissed ? "has stopped" : exit_reason + RunningTools(engine, worker, read));
  }
  if (!dismissed) engine.failures.OnExit(Cat(worker.label(), " ", exit_reason));
  CancelCallbacks(step, worker);
  engine.open_work.Forget(worker.id);
  OnAskedWorkerGone(step, worker, read);
  const Resolution resolution = ResolveCalls(step, worker, read, exit_reason);
  if (engine.workers.active() == nullptr && DelaysSuccessor(engine, worker))
    engine.queue.RestartWaits(step.now);
  if (worker.active() && !dismissed) OnActiveLost(step, worker, resolution, exit_reason);

  engine.workers.Remove(worker.id);
}

}  // namespace

void OnSpawned(StepContext& step, Worker& worker, int pid) {
  worker.process.OnSpawned(pid);
  CommitToRelease(step, worker);
  step.Log(Occurrence::kWorkerStarted, worker,
           step.settings.remote ? "is a new session" : Cat("started with pid ", pid));
}

void OnSpawnFailed(StepContext& step, Worker& worker, const std::string& reason) {
  worker.process.OnSpawnFailed();
  if (worker.id == WorkerId{1} && !step.settings.develops() && !step.engine.stand_in.active()) {
    Abort(step, kCannotExecute, reason);
    step.engine.workers.Dismiss(worker);
  }
  NoticeEnding(step, worker);
  OnWorkerGone(step, worker, ByteCount{0}, Cat("could not start: ", reason));
}

void OnGone(StepContext& step, Worker& worker, std::optional<ByteCount> unread) {
  // It was never killed.
  if (worker.process.running() || worker.process.doomed() || !worker.process.pid()) return;
  worker.input.OnUnread(unread.value_or(ByteCount{0}));
  BeginOnStop(step, worker.id);
  OnWorkerGone(step, worker, worker.input.read(), worker.process.ExitReason());
}

void ResolveCutCall(StepContext& step, const Worker& worker, RunningCall running,
                    const std::string& why, std::string output) {
  Call& call = running.call;
  call.life.OnCut(running.sent.Overlaps(step.engine.in_flight.writes_sent()));
  if (auto failure = WhyNotReplayed(step.engine, worker, running, why)) {
    failure->output = std::move(output);
    RememberPossibleSetup(step, worker, call.request);
    return Fail(step, call, *failure);
  }
  call.life.Replay();
  ++step.engine.counters.replayed;
  Enqueue(step, std::move(call));
}

void LoseSession(StepContext& step, Worker& active, const std::string& why) {
  Engine& engine = step.engine;
  step.Log(Occurrence::kWorkerLost, active, why);
  ++engine.counters.workers_lost;
  engine.failures.OnExit(Cat(active.label(), " ", why));
  engine.failures.OnOutage({Cat("the server ", why), {}});
  RewindHandshake(step);
  ReleaseState(step, active, why);
  engine.workers.Retire(active);
  ScheduleRestart(step, active.HasProvedHealthy(step.now));
}

namespace {

bool IsStillAsked(const Engine& engine, const Inquiry::Question& question) {
  const Call* call = engine.queue.Find(question.call);
  return call != nullptr && call->arrival == question.arrival;
}

void FailInDoubt(StepContext& step, const Call& call) {
  Fail(step, call, *call.life.doubt()->failure);
}

void LogVerdict(StepContext& step, const Worker& worker, const Call& call,
                std::string_view verdict) {
  step.Log(Occurrence::kCallsSettled, worker,
           Cat("was asked about ", LabelOf(call.request), ": ", verdict));
}

void SendAgain(StepContext& step, Call call) {
  if (!call.life.Disprove(step.settings.max_replays)) {
    return Fail(step, call,
                Failure::NotStarted(Failure::Reason::kUnavailable,
                                    Cat("The server was lost before it ran this call, after ",
                                        Count(call.life.replays(), "replay"), " (--max-replays)")));
  }

  ++step.engine.counters.replayed;
  Enqueue(step, std::move(call));
}

}  // namespace

bool Inquire(StepContext& step, Worker& worker) {
  Engine& engine = step.engine;
  if (engine.inquiry.out()) return true;
  const Call& call = engine.queue.front();
  const Safety safety = engine.SafetyOf(call.request, worker);
  if (worker.id <= call.life.doubt()->last_started || !safety.can_be_probed()) {
    FailInDoubt(step, engine.queue.TakeFront());
    return false;
  }
  engine.inquiry.Begin(
      {call.request->id, call.arrival, worker.id, worker.input.sent(), step.attended_now()});
  // To say that it has not run, a server may have to write that it never will.
  Expose(step, worker, call.request, safety);
  step.Ask(worker, Purpose::kVerdict, Method::kCallProbe,
           engine.session.dialect().ParamsWith(
               JsonObject().Json("request", call.request.root().text())));
  return true;
}

std::optional<CompletedCall> OnVerdict(StepContext& step, const Worker& worker,
                                       const Frame& response) {
  Engine& engine = step.engine;
  const std::optional<Inquiry::Question> question = engine.inquiry.End(worker.id);
  if (!question || !IsStillAsked(engine, *question)) return std::nullopt;
  Call call = *engine.queue.Take(question->call);
  const JsonView body = response->kind == FrameKind::kResult ? response->body : JsonView();
  if (body["verdict"].Spells("not_run") && !call.life.doubt()->may_be_in_checkpoint) {
    LogVerdict(step, worker, call, "it did not run");
    SendAgain(step, std::move(call));
    return std::nullopt;
  }
  if (body["verdict"].Spells("completed") && body["result"].is_object()) {
    Frame answer = Reread(engine.session.dialect().StoredResult(call.request, body["result"]));
    if (!LeavesWorkOpen(answer)) {
      LogVerdict(step, worker, call, "it had completed");
      return CompletedCall{std::move(call), std::move(answer)};
    }
  }
  LogVerdict(step, worker, call, "it cannot say");
  FailInDoubt(step, call);
  return std::nullopt;
}

void OnAskedWorkerGone(StepContext& step, const Worker& worker, ByteCount read) {
  const std::optional<Inquiry::Question> question = step.engine.inquiry.End(worker.id);
  // The question may be what ended it. One that it never read goes to the next.
  if (question && question->offset < read && IsStillAsked(step.engine, *question))
    FailInDoubt(step, *step.engine.queue.Take(question->call));
}

void AdvanceInquiry(StepContext& step) {
  Engine& engine = step.engine;
  if (!engine.inquiry.out()) return;
  const bool is_overdue =
      !engine.attended.paused() && IsDue(engine.inquiry.deadline(), step.attended_now());
  if (!is_overdue && IsStillAsked(engine, *engine.inquiry.out())) return;
  Worker& worker = engine.workers.at(engine.inquiry.out()->worker);
  engine.inquiry.End(worker.id);
  worker.asked.Forget(Purpose::kVerdict);
  if (!is_overdue) return;
  step.Log(Occurrence::kWarning, worker,
           Cat("did not answer understudy/probe within ", Spell(Inquiry::kPatience)));
  // All of them, or each would keep the session waiting as long again.
  for (const Call& call :
       engine.queue.TakeIf([](const Call&each, Instant) { return each.life.doubt() != nullptr; }))
    FailInDoubt(step, call);
}

namespace {

void EndOnStop(StepContext& step, WorkerId worker, const std::optional<std::string>& failure) {
  if (!step.engine.on_stop.End(worker)) return;
  if (failure)
    step.Log(Occurrence::kWarning, Cat("--on-stop for worker ", NumberOf(worker), " ", *failure));
  if (step.engine.workers.active() == nullptr) step.engine.queue.RestartWaits(step.now);
}

}  // namespace

void BeginOnStop(StepContext& step, WorkerId worker) {
  if (!step.settings.runs_on_stop) return;
  step.engine.on_stop.Begin(worker, step.now + step.settings.on_stop_timeout());
  step.actions.emplace_back(action::RunOnStop{worker});
}

void FinishOnStop(StepContext& step, const event::OnStopFinished& finished) {
  EndOnStop(step, finished.worker, finished.failure);
}

void ExpireOnStop(StepContext& step) {
  while (const std::optional<WorkerId> worker = step.engine.on_stop.FindOverdue(step.now)) {
    step.actions.emplace_back(action::KillOnStop{*worker});
    EndOnStop(step, *worker,
              Cat("was killed after ", Spell(step.settings.on_stop_timeout()), " (--stop-grace)"));
  }
}

}  // namespace understudy
