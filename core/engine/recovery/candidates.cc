#include "core/engine/recovery/candidates.h"

#include <algorithm>

#include "core/base/last_words.h"
#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/outcomes.h"
#include "core/engine/recovery/probation.h"
#include "core/engine/snapshots.h"

namespace understudy {
namespace {

void Launch(StepContext& step, const Worker& worker) {
  ++step.engine.counters.workers_started;
  step.actions.emplace_back(
      action::StartWorker{worker.id, worker.generation.release, /*trial=*/worker.outdated()});
}

std::string_view WhatItWasDoing(const Candidate& candidate) {
  return Match(
      candidate.stage(), [](stage::Starting) { return "start"; },
      [](stage::Initializing) { return "answer the opening request"; },
      [](stage::Cataloguing) { return "list what it offers"; },
      [](stage::Ready) { return "take over"; },
      [](const stage::Restoring&) { return "restore the session"; });
}

void BeginCatalog(StepContext& step, Candidate& candidate) {
  const Session& session = step.engine.session;
  candidate.BeginCatalog(session.asks_for_roots() && session.live(), step.now);
}

void Open(StepContext& step, Worker& worker, Candidate& candidate) {
  const Engine& engine = step.engine;
  const bool client_is_opening_another =
      engine.session.initializing() && engine.workers.in<service::Serving, service::AwaitingExit>();
  // A call that waits has shown all that the client is going to.
  const bool era_is_unknown =
      engine.stand_in.active() && !engine.session.live() && engine.queue.requests() == 0;
  if (!worker.process.pid() || client_is_opening_another || era_is_unknown) return;
  candidate.OpenUnder(engine.session.terms());
  if (const auto opening = engine.session.dialect().Opening()) {
    candidate.AwaitOpening(opening->method);
    step.Ask(worker, Purpose::kOpening, opening->method, opening->params);
  } else {
    BeginCatalog(step, candidate);
  }
}

// A rollover may be choosy, since it has a worker to keep. A recovery takes what it can get.
std::optional<std::string> WhyCatalogUnfit(const Engine& engine, const Worker& worker) {
  const SharedCatalog& known = engine.published.tools();
  const bool choosy = engine.IsRolloverCandidate(worker) && HasAlternative(engine, worker);
  const bool proved = Is<Dialect::Handshake>(engine.session.dialect().era());
  if (worker.tools.failure() && known && (choosy || !proved)) {
    return Cat("could not list its tools: ", *worker.tools.failure());
  }
  if (!choosy || !worker.tools.catalog()) return std::nullopt;
  for (const std::string& fault : worker.tools.catalog()->faults()) {
    if (!known || !known->faults().contains(fault)) return Cat("has a faulty catalog: ", fault);
  }
  return std::nullopt;
}

// New code may be the first to have an undeclared write. It was free to take a lock, so it ends in
// order, unless it could then save over what the active worker has written.
void EndOverlap(StepContext& step, Worker& candidate) {
  Engine& engine = step.engine;
  const bool for_rollover = engine.IsRolloverCandidate(candidate);
  if (!for_rollover) engine.spares.Renounce();
  if (engine.workers.active()->exposure.worst() != Access::kRead) return Outdate(step, candidate);
  Dismiss(step, candidate);
  if (for_rollover) engine.rollover.OnProved();
}

void FinishCatalog(StepContext& step, Worker& worker, Candidate& candidate) {
  // A trial gets no call, so its roots do not matter.
  if (worker.outdated()) candidate.SkipRoots();
  if (candidate.AwaitRoots(step.now) || !HasFreshCatalogs(step.engine, worker)) return;
  if (const auto reason = WhyCatalogUnfit(step.engine, worker)) {
    return FailCandidate(step, worker, *reason);
  }
  candidate.BecomeReady();
  step.engine.start_allowance.OnStarted(step.now - worker.started_at,
                                        step.settings.startup_timeout);
  if (step.engine.workers.active() != nullptr) {
    step.Log(Occurrence::kCandidateReady, worker,
             candidate.spare() ? "is standing by" : "is ready");
    if (!worker.outdated() && HoldsData(step.engine, worker)) EndOverlap(step, worker);
  }
}

void Advance(StepContext& step, Worker& worker, Candidate& candidate) {
  if (candidate.HasTimedOut(step.now)) {
    FailCandidate(step, worker,
                  Cat("did not ", WhatItWasDoing(candidate), " within ",
                      Spell(*step.engine.time_to_start()), " (--startup-timeout)"));
    return step.engine.start_allowance.OnTimedOut();
  }
  if (candidate.in<stage::Starting>()) Open(step, worker, candidate);
  if (candidate.in<stage::Starting>()) return;
  // The client has opened the session anew, and a worker is opened only once.
  if (candidate.terms() != step.engine.session.terms()) return Dismiss(step, worker);
  if (!candidate.in<stage::Initializing>()) RefreshCatalogs(step, worker);
  if (candidate.in<stage::Cataloguing>()) FinishCatalog(step, worker, candidate);
  if (worker.candidate() != nullptr) AskForCandidate(step, worker, candidate);
}

// Whether it has failed only for being a second copy, or a confined one.
bool IsUnproved(const Engine& engine, const Worker& candidate) {
  const LastWords& words = candidate.candidate()->last_words();
  if (candidate.outdated()) return words.blames_surroundings();
  return engine.workers.size() > 1 && words.cause() == Complaint::kConflict;
}

// A server may say in any words, or none, that it cannot run beside another copy.
std::string_view RemedyFor(const Engine& engine, const Worker& candidate) {
  const bool may_be_sound = candidate.outdated() && candidate.process.pid() &&
                            !candidate.candidate()->in<stage::Ready, stage::Restoring>() &&
                            !engine.rollover.has_had_a_passed_trial() &&
                            candidate.candidate()->last_words().cause() != Complaint::kBadCode;
  return may_be_sound ? " (if the code is sound, but cannot start beside the old server or "
                        "without writing, add --exclusive)"
                      : "";
}

// It is not kept for later rollovers: their trials still catch code that fails before the conflict.
void RetryAlone(StepContext& step, Worker& candidate) {
  Engine& engine = step.engine;
  step.Log(Occurrence::kRolloverStage, candidate,
           Cat(candidate.candidate()->last_words().cause() == Complaint::kConflict
                   ? "found an address or a lock taken"
                   : "could not start without writing",
               "; going on as --exclusive would"));
  WarnOfNoTrial(step, "this server cannot start as a trial copy");
  Dismiss(step, candidate);
  if (Worker* spare = engine.workers.spare()) Dismiss(step, *spare);
  engine.rollover.GoExclusive();
  if (!engine.rollover.in<rollover::Overdue>()) engine.rollover.Wait();
}

// So that a journal which kills every successor does not end the session.
void BlameJournal(StepContext& step, const Candidate& candidate) {
  const RestoreLog::Entry* suspect = candidate.repeating();
  if (suspect == nullptr || !step.engine.restore_log.OnCasualty(suspect->stamp)) return;
  LoseState(step, Cat("no new worker survived repeating ", LabelOf(suspect->request)));
}

}  // namespace

void StartFirstWorker(StepContext& step, const Generation& generation) {
  Engine& engine = step.engine;
  engine.generations.set_serving(generation);
  engine.probation.OnServing(generation, step.now);
  engine.generations.set_fallback(generation);
  if (engine.stand_in.active()) {
    engine.workers.Recover();
    return Launch(step, engine.workers.StartCandidate(generation, Candidate::First(), step.now,
                                                      step.settings.stop_times()));
  }
  const Worker& worker =
      engine.workers.StartFirst(generation, step.now, step.settings.stop_times());
  Launch(step, worker);
  step.Log(Occurrence::kWorkerActivated, worker, Cat("will serve ", generation.label()));
}

void StartCandidate(StepContext& step, const Generation& generation, bool spare) {
  Engine& engine = step.engine;
  const Candidate candidate(spare, After(step.now, engine.time_to_start()));
  Worker& worker =
      engine.workers.StartCandidate(generation, candidate, step.now, step.settings.stop_times());
  if (engine.workers.active() != nullptr && HoldsData(engine, *engine.workers.active()))
    worker.Outdate();
  Launch(step, worker);
}

bool HasAlternative(const Engine& engine, const Worker& candidate) {
  return engine.workers.active() != nullptr ||
         (candidate.generation.release &&
          candidate.generation.release != engine.generations.fallback().release);
}

void AdvanceCandidates(StepContext& step) {
  for (auto& [id, worker] : step.engine.workers) {
    if (worker.candidate() != nullptr && worker.process.running()) {
      Advance(step, worker, *worker.candidate());
    }
  }
}

void OnOpeningAnswered(StepContext& step, Worker& worker, const Frame& response) {
  Candidate* candidate = worker.candidate();
  const auto* opening = candidate ? std::get_if<stage::Initializing>(&candidate->stage()) : nullptr;
  if (opening == nullptr) return;
  const Dialect& dialect = step.engine.session.dialect();
  if (const auto reason = dialect.WhyUnfit(opening->asked, response)) {
    if (step.engine.stand_in.active()) ForgetSnapshots(step);
    return FailCandidate(step, worker, Cat("is unfit: ", *reason));
  }
  if (opening->asked == Method::kDiscover) OnDiscovered(step, worker, response);
  if (opening->asked == Method::kInitialize) worker.OnInitialized(response);
  if (const auto next = dialect.AfterOpening()) step.NotifyWorker(worker, *next);
  BeginCatalog(step, *candidate);
}

void FailCandidate(StepContext& step, Worker& worker, const std::string& reason) {
  Engine& engine = step.engine;
  const Candidate candidate = *worker.candidate();
  const bool for_rollover = engine.IsRolloverCandidate(worker);
  const bool has_alternative = HasAlternative(engine, worker);
  if (for_rollover && !engine.rollover.exclusive() && IsUnproved(engine, worker))
    return RetryAlone(step, worker);
  const std::string_view remedy = RemedyFor(engine, worker);
  step.Log(Occurrence::kCandidateFailed, worker, reason);
  Dismiss(step, worker);
  if (candidate.spare()) {
    const bool was_healthy = candidate.in<stage::Ready>() && worker.HasProvedHealthy(step.now);
    engine.spares.OnLoss(was_healthy, step.now);
    return;
  }
  const FailureReport report = ReportOn(engine, worker, Cat("the new worker ", reason));
  if (for_rollover) RejectRollover(step, Cat(report.what, remedy), report.output);
  if (has_alternative) return;
  if (for_rollover && worker.generation.release &&
      engine.generations.serving().release != worker.generation.release)
    StayWith(step, worker.generation, "failed to start");
  engine.failures.OnFailure(report);
  engine.failures.OnOutage(report);
  if (!engine.workers.in<service::Recovering>()) return;
  if (candidate.first()) engine.queue.RestartWaits(step.now);
  BlameJournal(step, candidate);
  ScheduleRestart(step, /*was_healthy=*/JudgeRelease(step, worker, report));
}

Deadline CandidateDeadline(const Worker& worker) {
  const Candidate* candidate = worker.candidate();
  return candidate != nullptr && worker.process.running() ? candidate->deadline() : std::nullopt;
}

}  // namespace understudy
