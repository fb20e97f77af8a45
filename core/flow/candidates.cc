#include "core/flow/candidates.h"

#include <algorithm>

#include "core/flow/copies.h"
#include "core/flow/departures.h"
#include "core/flow/memory.h"
#include "core/flow/outcomes.h"
#include "core/flow/survey.h"

namespace understudy {
namespace {

// One death over the journal may be chance; after two, the journal is the suspect.
constexpr int kMaxJournalCasualties = 2;

Worker& StartWorker(Turn& turn, const Generation& generation, Worker::Role role) {
  Books& books = turn.books;
  const WorkerId id = Increment(books.last_worker);
  ++books.tally.workers_started;
  turn.actions.emplace_back(action::StartWorker{id, generation.release});
  const StopTimes times{turn.settings.stop_grace,
                        turn.settings.hang_timeout.value_or(kDefaultHangTimeout)};
  return books.workers.try_emplace(id, id, generation, std::move(role), turn.now, times)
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

void BeginCatalog(Turn& turn, Candidate& candidate) {
  candidate.stage = Candidate::Cataloguing{};
  if (turn.books.asks_for_roots && turn.books.session.live() && !candidate.roots) {
    candidate.roots.emplace(turn.now);
  }
}

void Open(Turn& turn, Worker& worker, Candidate& candidate) {
  const Books& books = turn.books;
  const bool client_is_opening_another =
      books.session.mid_handshake() && Is<service::Serving, service::Settling>(books.service);
  if (!worker.process.pid() || client_is_opening_another) return;
  candidate.terms = books.session.terms();
  if (const auto opening = books.session.dialect().Opening()) {
    candidate.stage = Candidate::Initializing{opening->method};
    turn.Ask(worker, Purpose::kOpening, opening->method, opening->params);
  } else {
    BeginCatalog(turn, candidate);
  }
}

// A rollover may be choosy, since it has a worker to keep. A recovery takes what it can get.
std::optional<std::string> WhyCatalogUnfit(const Books& books, const Worker& worker) {
  const SharedCatalog& known = books.offer.tools;
  const bool choosy = books.IsRolloverCandidate(worker) && HasAlternative(books, worker);
  const bool proved = Is<Dialect::Handshake>(books.session.dialect().era());
  if (worker.tools.failure() && known && (choosy || !proved)) {
    return Cat("could not list its tools: ", *worker.tools.failure());
  }
  if (!choosy || !worker.tools.catalog()) return std::nullopt;
  for (const std::string& fault : worker.tools.catalog()->faults()) {
    if (!known || !known->faults().contains(fault)) return Cat("has a faulty catalog: ", fault);
  }
  return std::nullopt;
}

void FinishCatalog(Turn& turn, Worker& worker, Candidate& candidate) {
  // A trial gets no call, so its roots do not matter.
  if (candidate.roots && (worker.outdated || candidate.roots->ends() <= turn.now))
    candidate.roots.reset();
  if (!IsSurveyed(turn.books, worker) || candidate.roots) return;
  if (const auto reason = WhyCatalogUnfit(turn.books, worker)) {
    return FailCandidate(turn, worker, *reason);
  }
  candidate.stage = Candidate::Ready{};
  candidate.gives_up.reset();
  if (turn.books.active() != nullptr) {
    turn.Log(Occurrence::kCandidateReady, worker, candidate.spare ? "is standing by" : "is ready");
  }
}

void Advance(Turn& turn, Worker& worker, Candidate& candidate) {
  if (IsDue(candidate.gives_up, turn.now)) {
    return FailCandidate(turn, worker,
                         Cat("did not ", WhatItWasDoing(candidate), " within ",
                             Spell(*turn.settings.startup_timeout), " (--startup-timeout)"));
  }
  if (Is<Candidate::Starting>(candidate.stage)) Open(turn, worker, candidate);
  if (Is<Candidate::Starting>(candidate.stage)) return;
  // The client has opened the session anew, and a worker is opened only once.
  if (candidate.terms != turn.books.session.terms()) return Dismiss(turn, worker);
  if (Is<Candidate::Initializing>(candidate.stage)) return;
  Survey(turn, worker);
  if (Is<Candidate::Cataloguing>(candidate.stage)) FinishCatalog(turn, worker, candidate);
}

// So that a journal which kills every successor does not end the session.
void BlameJournal(Turn& turn, const Candidate& candidate) {
  SessionMemory& memory = turn.books.memory;
  const Ledger::Entry* suspect = candidate.repeating();
  if (suspect == nullptr || ++memory.journal_casualties < kMaxJournalCasualties) return;
  memory.journal_casualties = 0;
  memory.ledger.CutJournal(suspect->stamp);
  LoseState(turn, Cat("no new worker survived repeating ", LabelOf(suspect->request)));
}

}  // namespace

void StartFirstWorker(Turn& turn, const Generation& generation) {
  Worker& worker = StartWorker(turn, generation, Worker::Active{});
  worker.served = true;
  turn.books.service = service::Serving{worker.id};
  turn.books.offer.generation = generation;
  turn.books.generations.set_fallback(generation);
  turn.Log(Occurrence::kWorkerActivated, worker, Cat("will serve ", generation.label()));
}

void StartCandidate(Turn& turn, const Generation& generation, bool spare) {
  Worker& worker = StartWorker(turn, generation,
                               Candidate{.stage = Candidate::Starting{},
                                         .gives_up = After(turn.now, turn.settings.startup_timeout),
                                         .spare = spare});
  const Worker* active = turn.books.active();
  worker.outdated = active != nullptr && HoldsData(turn.books, *active);
}

bool HasAlternative(const Books& books, const Worker& candidate) {
  return books.active() != nullptr ||
         (candidate.generation.release &&
          candidate.generation.release != books.generations.fallback().release);
}

void AdvanceCandidates(Turn& turn) {
  for (auto& [id, worker] : turn.books.workers) {
    if (worker.candidate() != nullptr && worker.process.sound()) {
      Advance(turn, worker, *worker.candidate());
    }
  }
}

void OnOpeningAnswered(Turn& turn, Worker& worker, const Frame& response) {
  Candidate* candidate = worker.candidate();
  const auto* stage = candidate ? std::get_if<Candidate::Initializing>(&candidate->stage) : nullptr;
  if (stage == nullptr) return;
  const Dialect& dialect = turn.books.session.dialect();
  if (const auto reason = dialect.WhyUnfit(stage->asked, response)) {
    return FailCandidate(turn, worker, Cat("is unfit: ", *reason));
  }
  if (stage->asked == Method::kDiscover) OnDiscovered(turn, worker, response);
  if (const auto next = dialect.AfterOpening()) turn.SendToWorker(worker, *next);
  BeginCatalog(turn, *candidate);
}

void FailCandidate(Turn& turn, Worker& worker, const std::string& reason) {
  Books& books = turn.books;
  const Candidate candidate = *worker.candidate();
  const bool for_rollover = books.IsRolloverCandidate(worker);
  const bool has_alternative = HasAlternative(books, worker);
  turn.Log(Occurrence::kCandidateFailed, worker, reason);
  Dismiss(turn, worker);
  if (candidate.spare) {
    const bool was_healthy = Is<Candidate::Ready>(candidate.stage) &&
                             turn.now - worker.started_at >= Backoff::kHealthyAge;
    books.next_spare_at = turn.now + books.spare_backoff.OnLoss(was_healthy);
    return;
  }
  const Mishap mishap{Cat("the new worker ", reason), worker.output.Text()};
  if (for_rollover) RejectRollover(turn, mishap.what, mishap.output);
  if (has_alternative) return;
  books.last_failure = books.mishap = mishap;
  if (!Is<service::Recovering>(books.service)) return;
  BlameJournal(turn, candidate);
  ScheduleRestart(turn, /*was_healthy=*/false);
}

Deadline CandidateDeadline(const Worker& worker) {
  const Candidate* candidate = worker.candidate();
  if (candidate == nullptr || !worker.process.sound()) return std::nullopt;
  Deadline deadline = candidate->gives_up;
  if (candidate->roots && Is<Candidate::Cataloguing>(candidate->stage)) {
    KeepEarliest(deadline, Deadline(candidate->roots->ends()));
  }
  return deadline;
}

}  // namespace understudy
