#include "core/engine/recovery/candidates.h"

#include <algorithm>

#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/outcomes.h"

namespace understudy {
namespace {

// One death over the journal may be chance; after two, the journal is the suspect.
constexpr int kMaxJournalCasualties = 2;

Worker& StartWorker(StepContext& step, const Generation& generation, Worker::Role role) {
  Engine& engine = step.engine;
  const WorkerId id = Increment(engine.last_worker);
  ++engine.counters.workers_started;
  const bool trial = engine.active() != nullptr && HoldsData(engine, *engine.active());
  step.actions.emplace_back(action::StartWorker{id, generation.release, trial});
  const StopTimes times{step.settings.stop_grace,
                        step.settings.hang_timeout.value_or(kDefaultHangTimeout)};
  return engine.workers.try_emplace(id, id, generation, std::move(role), step.now, times)
      .first->second;
}

std::string_view WhatItWasDoing(const Candidate& candidate) {
  return Match(
      candidate.stage, [](Candidate::Starting) { return "start"; },
      [](Candidate::Initializing) { return "answer the opening request"; },
      [](Candidate::Cataloguing) { return "list what it offers"; },
      [](Candidate::Ready) { return "take over"; },
      [](const Candidate::Restoring&) { return "restore the session"; });
}

void BeginCatalog(StepContext& step, Candidate& candidate) {
  candidate.stage = Candidate::Cataloguing{};
  if (step.engine.asks_for_roots && step.engine.session.live() && !candidate.roots) {
    candidate.roots.emplace(step.now);
  }
}

void Open(StepContext& step, Worker& worker, Candidate& candidate) {
  const Engine& engine = step.engine;
  const bool client_is_opening_another =
      engine.session.mid_handshake() && Is<service::Serving, service::AwaitingExit>(engine.service);
  if (!worker.process.pid() || client_is_opening_another) return;
  candidate.terms = engine.session.terms();
  if (const auto opening = engine.session.dialect().Opening()) {
    candidate.stage = Candidate::Initializing{opening->method};
    step.Ask(worker, Purpose::kOpening, opening->method, opening->params);
  } else {
    BeginCatalog(step, candidate);
  }
}

// A rollover may be choosy, since it has a worker to keep. A recovery takes what it can get.
std::optional<std::string> WhyCatalogUnfit(const Engine& engine, const Worker& worker) {
  const SharedCatalog& known = engine.published.tools;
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

void FinishCatalog(StepContext& step, Worker& worker, Candidate& candidate) {
  // A trial gets no call, so its roots do not matter.
  if (candidate.roots && (worker.outdated || candidate.roots->ends() <= step.now))
    candidate.roots.reset();
  if (!HasFreshCatalogs(step.engine, worker) || candidate.roots) return;
  if (const auto reason = WhyCatalogUnfit(step.engine, worker)) {
    return FailCandidate(step, worker, *reason);
  }
  candidate.stage = Candidate::Ready{};
  candidate.gives_up.reset();
  if (step.engine.active() != nullptr) {
    step.Log(Occurrence::kCandidateReady, worker, candidate.spare ? "is standing by" : "is ready");
  }
}

void Advance(StepContext& step, Worker& worker, Candidate& candidate) {
  if (IsDue(candidate.gives_up, step.now)) {
    return FailCandidate(step, worker,
                         Cat("did not ", WhatItWasDoing(candidate), " within ",
                             Spell(*step.settings.startup_timeout), " (--startup-timeout)"));
  }
  if (Is<Candidate::Starting>(candidate.stage)) Open(step, worker, candidate);
  if (Is<Candidate::Starting>(candidate.stage)) return;
  // The client has opened the session anew, and a worker is opened only once.
  if (candidate.terms != step.engine.session.terms()) return Dismiss(step, worker);
  if (Is<Candidate::Initializing>(candidate.stage)) return;
  RefreshCatalogs(step, worker);
  if (Is<Candidate::Cataloguing>(candidate.stage)) FinishCatalog(step, worker, candidate);
}

// So that a journal which kills every successor does not end the session.
void BlameJournal(StepContext& step, const Candidate& candidate) {
  SessionMemory& memory = step.engine.memory;
  const RestoreLog::Entry* suspect = candidate.repeating();
  if (suspect == nullptr || ++memory.journal_casualties < kMaxJournalCasualties) return;
  memory.journal_casualties = 0;
  memory.restore_log.CutJournal(suspect->stamp);
  LoseState(step, Cat("no new worker survived repeating ", LabelOf(suspect->request)));
}

}  // namespace

void StartFirstWorker(StepContext& step, const Generation& generation) {
  Worker& worker = StartWorker(step, generation, Worker::Active{});
  worker.served = true;
  step.engine.service = service::Serving{worker.id};
  step.engine.published.generation = generation;
  step.engine.generations.set_fallback(generation);
  step.Log(Occurrence::kWorkerActivated, worker, Cat("will serve ", generation.label()));
}

void StartCandidate(StepContext& step, const Generation& generation, bool spare) {
  Worker& worker = StartWorker(step, generation,
                               Candidate{.stage = Candidate::Starting{},
                                         .gives_up = After(step.now, step.settings.startup_timeout),
                                         .spare = spare});
  const Worker* active = step.engine.active();
  worker.outdated = active != nullptr && HoldsData(step.engine, *active);
}

bool HasAlternative(const Engine& engine, const Worker& candidate) {
  return engine.active() != nullptr ||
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
  const auto* stage = candidate ? std::get_if<Candidate::Initializing>(&candidate->stage) : nullptr;
  if (stage == nullptr) return;
  const Dialect& dialect = step.engine.session.dialect();
  if (const auto reason = dialect.WhyUnfit(stage->asked, response)) {
    return FailCandidate(step, worker, Cat("is unfit: ", *reason));
  }
  if (stage->asked == Method::kDiscover) OnDiscovered(step, worker, response);
  if (const auto next = dialect.AfterOpening()) step.SendToWorker(worker, *next);
  BeginCatalog(step, *candidate);
}

void FailCandidate(StepContext& step, Worker& worker, const std::string& reason) {
  Engine& engine = step.engine;
  const Candidate candidate = *worker.candidate();
  const bool for_rollover = engine.IsRolloverCandidate(worker);
  const bool has_alternative = HasAlternative(engine, worker);
  step.Log(Occurrence::kCandidateFailed, worker, reason);
  Dismiss(step, worker);
  if (candidate.spare) {
    const bool was_healthy = Is<Candidate::Ready>(candidate.stage) &&
                             step.now - worker.started_at >= Backoff::kHealthyAge;
    engine.next_spare_at = step.now + engine.spare_backoff.OnLoss(was_healthy);
    return;
  }
  const FailureReport mishap{Cat("the new worker ", reason), worker.output.Text()};
  if (for_rollover) RejectRollover(step, mishap.what, mishap.output);
  if (has_alternative) return;
  engine.last_failure = engine.mishap = mishap;
  if (!Is<service::Recovering>(engine.service)) return;
  BlameJournal(step, candidate);
  ScheduleRestart(step, /*was_healthy=*/false);
}

Deadline CandidateDeadline(const Worker& worker) {
  const Candidate* candidate = worker.candidate();
  if (candidate == nullptr || !worker.process.running()) return std::nullopt;
  Deadline deadline = candidate->gives_up;
  if (candidate->roots && Is<Candidate::Cataloguing>(candidate->stage)) {
    KeepEarliest(deadline, Deadline(candidate->roots->ends()));
  }
  return deadline;
}

}  // namespace understudy
