#include "core/engine/recovery/candidates.h"

#include <algorithm>
#include <utility>

#include "core/base/last_words.h"
#include "core/base/text.h"
#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"
#include "core/wire/compose.h"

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

namespace {

using Kind = RestoreLog::Kind;

bool IsToolListingQueued(const CallQueue& queue) {
  const std::vector<const Call*> waiting = queue.List();
  return std::any_of(waiting.begin(), waiting.end(), [](const Call* call) {
    return call->request->method == Method::kToolsList && !call->request->body["cursor"];
  });
}

void AnnounceResources(StepContext& step, bool rolled_over) {
  if (rolled_over) {
    Announce(step, kResources);
    step.engine.cursors.Expire(Method::kResourcesList);
    step.engine.cursors.Expire(Method::kTemplatesList);
  }
  // Even under the same code: no worker was watching them in between.
  for (const Kind kind : {Kind::kSubscription, Kind::kListen}) {
    for (const Frame& subscription : step.engine.restore_log.Requests(kind)) {
      for (SharedText& update : AnnounceUpdates(subscription)) step.SendToClient(std::move(update));
    }
  }
}

void AnnounceChanges(StepContext& step, const Worker& worker, bool rolled_over) {
  Engine& engine = step.engine;
  // A predecessor that never finished a listing showed the client no list that could be outdated.
  const auto differs = [](const SharedCatalog& earlier, const Listing& later) {
    return earlier && later.settled() && !Compare(earlier, later.catalog()).empty();
  };
  if (differs(engine.published.tools(), worker.tools)) {
    engine.notices.OnToolsChanged(engine.published.tools());
    engine.cursors.Expire(Method::kToolsList);
    const bool is_asking_already =
        rolled_over && engine.rollover.announced() && IsToolListingQueued(engine.queue);
    if (!is_asking_already) Announce(step, kTools);
  }
  if (differs(engine.published.prompts(), worker.prompts)) {
    engine.cursors.Expire(Method::kPromptsList);
    Announce(step, kPrompts);
  }
  AnnounceResources(
      step, rolled_over || worker.generation.release != engine.generations.serving().release);
}

}  // namespace

bool Restore(StepContext& step, Worker& worker) {
  Candidate& candidate = *worker.candidate();
  if (!worker.process.running()) return false;
  if (candidate.in<stage::Ready>())
    candidate.BeginRestoring(After(step.now, step.engine.time_to_start()));
  if (!candidate.in<stage::Restoring>() || candidate.awaited() != nullptr) return false;

  JudgeUnlisted(step, worker);
  const RestoreLog::Entry* entry = candidate.NextEntry(step.engine.restore_log);
  if (entry == nullptr)
    return HasFreshCatalogs(step.engine, worker);  // The journal may change its tools.
  if (entry->kind == Kind::kListen) {
    // It keeps the client's id, with which the worker tags what it sends.
    if (worker.asked.Has(entry->request->id)) return false;
    step.SendToWorker(worker, entry->request.text());
  } else {
    step.SendToWorker(worker,
                      WithId(entry->request, step.OpenPrivateRequest(worker, Purpose::kRestoring)));
  }
  if (entry->is_state()) worker.tools.AllowAnother();
  candidate.AwaitNextEntry();
  candidate.Prolong(After(step.now, step.engine.time_to_start()));
  return false;
}

bool TryCheckpoint(StepContext& step, Worker& trial) {
  Candidate& candidate = *trial.candidate();
  if (!candidate.in<stage::Ready>()) return candidate.awaited() == nullptr;
  const RestoreLog::Entry* checkpoint = step.engine.restore_log.Find(Kind::kCheckpoint, {});
  if (checkpoint == nullptr || step.engine.rollover.forced()) return true;
  candidate.BeginRestoring(After(step.now, step.engine.time_to_start()));
  candidate.Await(*checkpoint);
  step.SendToWorker(
      trial, WithId(checkpoint->request, step.OpenPrivateRequest(trial, Purpose::kRestoring)));
  return false;
}

void OnRestoreAnswered(StepContext& step, Worker& worker, const Frame& response) {
  const auto awaited = worker.candidate() ? worker.candidate()->TakeAwaited() : std::nullopt;
  if (!awaited) return;
  const RestoreLog::Entry& entry = *awaited;
  worker.nameless.Clear(entry.request->id);
  // A listen that is answered, rather than acknowledged, is over.
  const bool refused = entry.kind == Kind::kListen
                           ? response.is_response()
                           : response->kind == FrameKind::kError || response->is_error.is_true() ||
                                 LeavesWorkOpen(response);
  RestoreLog& restore_log = step.engine.restore_log;
  if (!refused || !restore_log.Holds(entry.stamp)) return;

  const bool is_checkpoint = entry.kind == Kind::kCheckpoint;
  const std::string refusal =
      Cat("refused the session's ", is_checkpoint ? "checkpoint" : LabelOf(entry.request));
  if (entry.kind == Kind::kLogLevel || entry.kind == Kind::kSubscription) {
    step.Log(Occurrence::kWarning, worker, refusal);  // New code may have dropped a resource.
  } else if (HasAlternative(step.engine, worker) &&
             !(is_checkpoint && step.engine.rollover.forced())) {
    FailCandidate(step, worker, refusal);
  } else if (entry.kind == Kind::kListen) {
    restore_log.Erase(Kind::kListen, entry.request->id.key());
    step.SendToClient(response.text());
  } else {
    restore_log.Cut(entry.stamp);
    LoseState(step, Cat("the new worker ", refusal));
  }
}

bool AwaitsListen(const Worker& worker, const RequestId& id) {
  const RestoreLog::Entry* awaited = worker.candidate() ? worker.candidate()->awaited() : nullptr;
  return awaited != nullptr && awaited->kind == Kind::kListen && awaited->request->id == id;
}

void Activate(StepContext& step, Worker& worker) {
  Engine& engine = step.engine;
  const bool rolled_over = engine.IsRolloverCandidate(worker);
  const std::vector<Frame> parked = worker.candidate()->parked();
  engine.workers.Promote(worker, step.now);
  engine.restore_log.OnRestored();
  engine.failures.OnServing();
  step.Log(Occurrence::kWorkerActivated, worker,
           Cat(worker.loaded() ? "is serving " : "will serve ", worker.generation.label()));

  LoseSetups(step, worker);
  if (engine.stand_in.active()) {
    HandOver(step, worker);
  } else {
    AnnounceChanges(step, worker, rolled_over);
  }
  if (worker.greeting()) LearnOpening(step, Method::kInitialize, *worker.greeting());
  engine.generations.set_serving(worker.generation);
  engine.probation.OnServing(worker.generation, step.now);
  if (worker.discovery()) OnDiscovered(step, worker, *worker.discovery());
  OnListed(step, worker, worker.tools);
  OnListed(step, worker, worker.prompts);
  for (const Frame& request : parked) OnWorkerRequest(step, worker, request);
  if (!rolled_over) return;

  // In a session that is not open yet, a release has proved nothing until it answers a call.
  if (engine.session.live()) engine.generations.set_fallback(worker.generation);
  if (Worker* spare = engine.workers.spare()) Dismiss(step, *spare);
  engine.spares.OnNewCode();
  CompleteRollover(step);
}

namespace {

bool IsSafeToGoBack(const Engine& engine, const Generation& from, const Generation& to) {
  if (from.release->epochs) return !WhyCannotFollow(*from.release, *to.release);
  return !engine.probation.HasHeldData(from) && !engine.probation.HasHeldData(to);
}

}  // namespace

void CommitToRelease(StepContext& step, const Worker& candidate) {
  Engine& engine = step.engine;
  const Generation& fallback = engine.generations.fallback();
  if (engine.IsRolloverCandidate(candidate) && candidate.generation.release && fallback.release &&
      engine.workers.active() == nullptr && !candidate.outdated() &&
      !IsSafeToGoBack(engine, candidate.generation, fallback))
    engine.generations.set_fallback(candidate.generation);
}

void StayWith(StepContext& step, const Generation& generation, std::string_view record) {
  step.engine.generations.OnStuckWith(generation);
  step.Log(Occurrence::kWarning,
           Cat(generation.label(), " ", record,
               ", but stays, since it may have changed the server's data; `understudy rollback` "
               "goes back, at the risk that the release before misreads that data"));
}

bool JudgeRelease(StepContext& step, const Worker& lost, const FailureReport& report) {
  Engine& engine = step.engine;
  const Generation& bad = lost.generation;
  // A release that crashes is better than one that has been deleted.
  if (const std::optional<Generation> given_up = engine.probation.OnFailedToGoBack(bad)) {
    step.Log(Occurrence::kWarning,
             Cat(bad.label(), " no longer starts; staying with ", given_up->label()));
    engine.generations.set_fallback(*given_up);
    engine.notices.TakeWentBack();
    return true;
  }
  const std::optional<Generation> good = engine.probation.OnLoss(bad, step.now);
  if (!good) return false;
  const std::string record =
      Cat("was lost ", Count(Probation::kLosses, "time"), " within ", Spell(Probation::kWindow));
  if (const auto obstacle = WhyCannotFollow(*bad.release, *good->release)) {
    step.Log(Occurrence::kWarning, Cat(bad.label(), " ", record, ", but there is no going back to ",
                                       good->label(), ": ", *obstacle));
    return false;
  }
  if (!IsSafeToGoBack(engine, bad, *good)) {
    StayWith(step, bad, record);
    return false;
  }

  const std::string reason = Cat("it ", record, " (last, ", report.what, ")");
  if (engine.rollover.prepared() && engine.rollover.wanted().release == bad.release)
    DropRollover(step, reason);
  for (auto& [id, worker] : engine.workers) {
    if (worker.candidate() != nullptr && worker.generation.release == bad.release)
      Dismiss(step, worker);
  }
  engine.probation.GoBack();
  engine.generations.set_fallback(*good);
  engine.generations.Reject({bad.name(), reason, report.output}, /*remember=*/true);
  engine.spares.OnNewCode();
  ++engine.counters.rejections;
  step.Log(Occurrence::kRolloverRejected,
           Cat("rejected ", bad.label(), ": ", reason, "; going back to ", good->label()));
  engine.notices.OnWentBack(
      Cat("The server's new release ", record,
          ", so it was rejected, and this session went back to the previous release."));
  return true;
}

}  // namespace understudy
