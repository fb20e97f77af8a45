#include "core/engine/rollover/triggers.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/stand_in.h"
#include "core/mcp/errors.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr int kFailed = 1;

// Returns true if this is a new rollover, rather than one more change for one that has yet to
// begin.
bool Restart(StepContext& step, bool saved) {
  Engine& engine = step.engine;
  DismissRolloverCandidate(step);
  const bool is_new = engine.rollover.Restart(step.now);
  if (engine.pinned.pin() && engine.pinned.pin()->until_checkpoint) engine.checkpoints.Retry();
  if (engine.rollover.in<rollover::Building>()) engine.build_watch.OnOutdated();
  if (is_new || (saved && !engine.generations.IsLatestSaved()))
    engine.rollover.Want(engine.generations.Next(saved));
  return is_new;
}

void PrepareFirstWorker(StepContext& step) {
  if (step.engine.workers.in<service::Unstarted>() && !step.engine.rollover.under_way())
    Restart(step, /*saved=*/true);
}

std::optional<Arrival> LatestToolCall(const InFlight& in_flight) {
  std::optional<Arrival> latest;
  for (const RunningCall* running : in_flight.List()) {
    if (running->call.request->method == Method::kToolsCall) latest = running->call.arrival;
  }
  return latest;
}

void IgnoreFromNowOn(StepContext& step, const std::string& path, std::string_view when,
                     std::string_view writer) {
  step.Log(Occurrence::kWarning,
           Cat("broke a rollover loop: ", writer, " seems to write ", path,
               " itself, so those writes are ignored; exclude it with --ignore"));
  step.engine.notices.OnFileIgnored(Cat("Changes of ", path, " during ", when,
                                        " are now ignored, because ", writer,
                                        " seems to write it."));
}

void RollOver(StepContext& step, const event::FileChanged& change) {
  Engine& engine = step.engine;
  for (auto& [id, worker] : engine.workers) worker.OnSave();
  if (Restart(step, /*saved=*/true)) {
    step.Log(Occurrence::kRolloverStarted, Cat("rolling over, because ", change.path, " changed"));
    engine.rollover.HoldForSave(After(step.now, step.settings.startup_timeout));
  }
  if (engine.rollover.in<rollover::Debouncing>()) engine.loop_guard.OnRolloverEnded(step.now);
  engine.rollover.OnFileChanged(change.path, change.still_open,
                                step.now + engine.loop_guard.pause(), step.settings.debounce);
}

void OnPrepared(StepContext& step) {
  Engine& engine = step.engine;
  Rollover& rollover = engine.rollover;
  if (engine.workers.in<service::Unstarted>()) {
    // Whoever asked for this start is to hear how it went.
    if (!rollover.requested() || !engine.stand_in.active()) {
      StartFirstWorker(step, rollover.wanted());
      return EndUnchanged(step);
    }
    engine.generations.set_fallback(rollover.wanted());
    engine.workers.Recover();
  }
  if (!rollover.wanted().release)
    engine.generations.set_fallback(rollover.wanted());  // It is on disk.
  rollover.Wait();
}

void OnBuilt(StepContext& step) {
  if (!step.settings.follows_channel) return OnPrepared(step);
  step.engine.rollover.ReadChannel();
  step.actions.emplace_back(action::ReadChannel{});
}

void OnRefused(StepContext& step, const std::string& reason) {
  Engine& engine = step.engine;
  if (engine.workers.in<service::Unstarted>()) {
    DropRollover(step, reason);
    return Abort(step, kFailed, Cat("cannot start from the channel: ", reason));
  }
  if (engine.generations.OnChannelRefused(reason)) {
    ++engine.counters.rejections;
    step.Log(Occurrence::kRolloverRejected, Cat("refused the channel's release: ", reason));
  }
  engine.rollover.WantRelease({});  // It has no name to report.
  DropRollover(step, reason);
}

void OnRelease(StepContext& step, const Release& release) {
  Engine& engine = step.engine;
  Rollover& rollover = engine.rollover;
  rollover.WantRelease(release);
  engine.generations.OnChannelRead(release.generation);
  const std::optional<Release>& current = engine.generations.serving().release;
  if (!current) return OnPrepared(step);
  const bool must_restart =
      rollover.requested() || engine.generations.IsStale(engine.generations.serving()) ||
      (engine.workers.active() == nullptr && engine.generations.fallback().release != current);
  if (current->generation == release.generation && !must_restart) return EndUnchanged(step);

  const Rejection* earlier = engine.generations.FindRejection(release.generation);
  if (earlier != nullptr && !rollover.forced()) {
    return DropRollover(step,
                        Cat("it was rejected before (--force tries it again): ", earlier->reason));
  }
  if (const auto reason = WhyCannotFollow(*current, release)) return RejectRollover(step, *reason);
  step.Log(Occurrence::kRolloverStarted, Cat("the channel names ", rollover.wanted().label()));
  OnPrepared(step);
}

}  // namespace

void OnStarted(StepContext& step) {
  if (!step.settings.lazy && !step.engine.closing.begun()) PrepareFirstWorker(step);
}

void OnFileChanged(StepContext& step, const event::FileChanged& change) {
  if (step.engine.closing.begun()) return;
  switch (step.engine.loop_guard.OnChange(change.path, step.now,
                                          LatestToolCall(step.engine.in_flight))) {
    case LoopGuard::Verdict::kRollOver:
      return RollOver(step, change);
    case LoopGuard::Verdict::kEchoesRollovers:
      IgnoreFromNowOn(step, change.path, "a rollover", "the server or its build");
      break;
    case LoopGuard::Verdict::kFollowsCalls:
      IgnoreFromNowOn(step, change.path, "a call", "the server");
      break;
    case LoopGuard::Verdict::kRestless:
      step.Log(Occurrence::kWarning, Cat(change.path,
                                         " keeps changing, so it is loaded only once it rests; if "
                                         "it is no code, exclude it with --ignore"));
      break;
    case LoopGuard::Verdict::kIgnore:
      break;
  }
  step.engine.rollover.OnFileIgnored(change.path);
}

void OnChannelChanged(StepContext& step) {
  if (!step.engine.closing.begun() && step.settings.follows_channel) Restart(step, /*saved=*/false);
}

void OnRolloverRequested(StepContext& step, const event::RolloverRequested& request) {
  Engine& engine = step.engine;
  if (engine.closing.begun() || !engine.rollover.takes_requests()) {
    step.Report({request.ticket,
                 action::RolloverOutcome::Verdict::kRejected,
                 {},
                 engine.closing.begun() ? "the session is ending"
                                        : "too many requests await this rollover"});
    return;
  }
  Restart(step, /*saved=*/false);
  engine.rollover.OnRequested(request.ticket, request.force);
  if (request.force && engine.rollover.in<rollover::Building>())
    engine.build_watch.EndNow(step.now);
  step.Log(Occurrence::kRolloverStarted,
           request.force ? "a forced rollover was requested" : "a rollover was requested");
}

void OnBuildFinished(StepContext& step, const event::BuildFinished& build) {
  Engine& engine = step.engine;
  const auto* building = std::get_if<rollover::Building>(&engine.rollover.phase());
  if (building == nullptr) return;
  engine.build_watch.OnFinished(step.now);
  if (building->outdated) {
    engine.rollover.DebounceAgain(step.now + engine.loop_guard.pause());
    engine.loop_guard.OnRolloverEnded(step.now);
    // The client's handshake need not wait for a build that keeps outdating itself.
    if (engine.workers.in<service::Unstarted>() && !build.failure &&
        !step.settings.follows_channel && !engine.stand_in.active()) {
      StartFirstWorker(step, Generation{});
    }
    return;
  }
  if (!build.failure) {
    engine.failures.OnBuilt(std::nullopt);
    return OnBuilt(step);
  }
  const std::string reason = Cat("the build ", *build.failure);
  RejectRollover(step, reason, step.settings.forward_stderr ? build.output : "");
  engine.failures.OnBuilt(engine.failures.last_failure());
  if (!engine.workers.in<service::Unstarted>()) return;
  // A save or a rollover may mend it, and until then the notice says what is running.
  if (!(step.settings.watches || step.settings.agent_tools) || step.settings.follows_channel)
    return Abort(step, kFailed, reason);
  StartFirstWorker(step, Generation{});
}

void OnChannelRead(StepContext& step, const event::ChannelRead& read) {
  const auto* reading = std::get_if<rollover::ReadingChannel>(&step.engine.rollover.phase());
  if (reading == nullptr) return;
  if (reading->outdated) return step.engine.rollover.DebounceAgain(step.now);
  Match(
      read.release, [&](const Release& release) { OnRelease(step, release); },
      [&](const std::string& refusal) { OnRefused(step, refusal); });
}

void AdvancePreparation(StepContext& step) {
  Engine& engine = step.engine;
  while (const std::optional<std::string> path = engine.loop_guard.TakeRested(step.now)) {
    if (!engine.closing.begun()) RollOver(step, {*path});
  }
  // A queue that notifications have filled would refuse every call.
  const bool is_needed =
      engine.queue.requests() > 0 || engine.queue.size() >= step.settings.max_queue;
  if (step.settings.lazy && is_needed && !AwaitsSnapshot(engine)) PrepareFirstWorker(step);
  if (engine.rollover.in<rollover::Building>()) {
    if (const std::optional<Signal> signal = engine.build_watch.TakeDueSignal(step.now)) {
      if (signal == Signal::kTerminate)
        step.Log(Occurrence::kRolloverStage, "ending the outdated build");
      step.actions.emplace_back(action::SignalBuild{*signal});
    }
  }
  if (!engine.rollover.EndDebounce(step.now)) return;
  engine.loop_guard.OnRolloverBegan(step.now);
  if (!step.settings.builds) return OnBuilt(step);
  engine.rollover.Build();
  engine.build_watch.OnStarted(step.now);
  step.Log(Occurrence::kRolloverStage, "building");
  step.actions.emplace_back(action::RunBuild{});
}

Deadline PreparationDeadline(const Engine& engine) {
  return Earliest(engine.loop_guard.deadline(), engine.build_watch.deadline());
}

namespace {

// An error of ours stands for an answer that we could not read, which may have been a good one.
bool IsServersRefusal(const Frame& response) {
  return response->kind == FrameKind::kError &&
         response->body["code"].Number() != kMethodNotFound &&
         !response->body["message"].String().starts_with("[understudy]");
}

Deadline RenewalDueAt(const Engine& engine, const Worker& active) {
  const bool may_begin = active.health.symptom() && engine.session.live() &&
                         !engine.rollover.under_way() && !engine.closing.begun();
  // Without a list of its tools, a pin would be found only once it was lost.
  return may_begin && (engine.published.tools() || HasFreshCatalogs(engine, active))
             ? engine.renewals.due()
             : std::nullopt;
}

void Renew(StepContext& step, const Worker& active) {
  Engine& engine = step.engine;
  engine.renewals.OnBegun(step.now);
  step.Log(
      Occurrence::kWorkerUnhealthy, active,
      Cat("is being replaced, because ", DescribeSymptom(step.settings, *active.health.symptom())));
  const Generation& next =
      active.generation.release ? active.generation : engine.generations.fallback();
  // What is on disk needs a trial only if it is known to differ.
  const bool is_same_code =
      next.number == active.generation.number && !engine.generations.IsStale(next);
  engine.rollover.Renew(next);
  if (is_same_code && HoldsData(engine, active)) engine.rollover.OnProved();
  engine.rollover.HoldForSave(After(step.now, step.settings.startup_timeout));
}

}  // namespace

void JudgeAnswer(StepContext& step, Worker& worker, const Frame& request, const Frame& response) {
  if (IsMatchingError(response, step.settings.restart_on)) worker.health.OnMatch();
  const Method method = request->method;
  if (method == Method::kPing || method == Method::kDiscover || method == Method::kInitialize)
    return;
  if (step.settings.max_memory) worker.health.OnActivity(step.now);
  if (response->kind == FrameKind::kResult) {
    if (IsListing(method)) worker.health.OnListed(method);
    return worker.health.OnSuccess();
  }
  if (&worker != step.engine.workers.active() || !IsServersRefusal(response)) return;
  if (const auto listing =
          worker.health.OnError(response->body["code"].Number().value_or(0), step.now))
    step.Ask(worker, Purpose::kHealth, *listing, step.engine.session.dialect().Params());
}

void JudgeOutput(StepContext& step, Worker& worker, std::string_view lines) {
  // What a server prints as it starts, its successor would print too.
  if (worker.active() && worker.loaded() && HasMatchingLine(lines, step.settings.restart_on))
    worker.health.OnMatch();
}

void OnHealthTested(StepContext& step, Worker& worker, const Frame& response) {
  const Duration lasted =
      step.settings.remote ? 0s : step.settings.cancel_grace.value_or(kDefaultCancelGrace);
  worker.health.OnTested(IsServersRefusal(response), lasted, step.now);
}

void OnMeasured(StepContext& step, Worker& worker, ByteCount memory) {
  if (step.settings.max_memory) worker.health.OnMeasured(memory > *step.settings.max_memory);
}

void AdvanceHealth(StepContext& step) {
  Engine& engine = step.engine;
  Worker* active = engine.workers.active();
  if (active == nullptr) return;
  if (active->health.TakeTurnToMeasure(step.now))
    step.actions.emplace_back(action::MeasureWorker{active->id});
  if (const auto listing = active->health.TakeTurnToTestAgain(step.now))
    step.Ask(*active, Purpose::kHealth, *listing, engine.session.dialect().Params());
  if (engine.rollover.renews() && !active->health.symptom()) {
    step.Log(Occurrence::kRolloverStage, *active, "is healthy, and stays");
    DropRollover(step, "the worker is healthy");
  } else if (IsDue(RenewalDueAt(engine, *active), step.now)) {
    Renew(step, *active);
  }
}

Deadline HealthDeadline(const Engine& engine) {
  const Worker* active = engine.workers.active();
  if (active == nullptr) return std::nullopt;
  return Earliest(RenewalDueAt(engine, *active), active->health.deadline());
}

}  // namespace understudy
