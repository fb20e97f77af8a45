#include "core/flow/takeover.h"

#include <algorithm>
#include <utility>

#include "core/flow/answers.h"
#include "core/flow/callbacks.h"
#include "core/flow/candidates.h"
#include "core/flow/departures.h"
#include "core/flow/memory.h"
#include "core/flow/outcomes.h"
#include "core/flow/survey.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Kind = Ledger::Kind;

// Entries may come and go while earlier ones are restored, so the plan is checked as it is used.
const Ledger::Entry* NextEntry(const Ledger& ledger, Candidate::Restoring& restoring) {
  std::vector<Ledger::Entry>& plan = restoring.plan;
  while (!plan.empty() && !ledger.Holds(plan.back().stamp)) plan.pop_back();
  if (plan.empty()) {
    plan = ledger.After(std::exchange(restoring.planned_up_to, ledger.latest()));
    std::reverse(plan.begin(), plan.end());
  }
  return plan.empty() ? nullptr : &plan.back();
}

bool IsToolListingQueued(const Books& books) {
  const std::vector<const Call*> waiting = books.queue.List();
  return std::any_of(waiting.begin(), waiting.end(), [](const Call* call) {
    return call->request->method == Method::kToolsList && !call->request->body["cursor"];
  });
}

void AnnounceResources(Turn& turn, bool rolled_over) {
  if (rolled_over) {
    Announce(turn, kResources);
    turn.books.cursors.Expire(Method::kResourcesList);
    turn.books.cursors.Expire(Method::kTemplatesList);
  }
  // Even under the same code: no worker was watching them in between.
  for (const Kind kind : {Kind::kSubscription, Kind::kListen}) {
    for (const Frame& subscription : turn.books.memory.ledger.Requests(kind)) {
      for (SharedText& update : AnnounceUpdates(subscription)) turn.SendToClient(std::move(update));
    }
  }
}

void AnnounceChanges(Turn& turn, const Worker& worker, bool rolled_over) {
  Books& books = turn.books;
  // A predecessor that never finished a listing showed the client no list that could be outdated.
  const auto differs = [](const SharedCatalog& earlier, const Listing& later) {
    return earlier && later.settled() && !Compare(earlier, later.catalog()).empty();
  };
  if (differs(books.offer.tools, worker.tools)) {
    books.cursors.Expire(Method::kToolsList);
    const bool is_asking_already =
        rolled_over && books.rollover->announced && IsToolListingQueued(books);
    if (!is_asking_already) Announce(turn, kTools);
  }
  if (differs(books.offer.prompts, worker.prompts)) {
    books.cursors.Expire(Method::kPromptsList);
    Announce(turn, kPrompts);
  }
  AnnounceResources(turn, rolled_over);
}

}  // namespace

bool Restore(Turn& turn, Worker& worker) {
  Candidate& candidate = *worker.candidate();
  if (!worker.process.sound()) return false;
  if (Is<Candidate::Ready>(candidate.stage)) {
    candidate.stage = Candidate::Restoring{};
    candidate.gives_up = After(turn.now, turn.settings.startup_timeout);
  }
  auto* restoring = std::get_if<Candidate::Restoring>(&candidate.stage);
  if (restoring == nullptr || restoring->awaited) return false;

  JudgeUnlisted(turn, worker);
  const Ledger::Entry* entry = NextEntry(turn.books.memory.ledger, *restoring);
  if (entry == nullptr) return IsSurveyed(turn.books, worker);  // The journal may change its tools.
  if (entry->kind == Kind::kListen) {
    // It keeps the client's id, with which the worker tags what it sends.
    if (worker.asked.Has(entry->request->id)) return false;
    turn.SendToWorker(worker, entry->request.text());
  } else {
    turn.SendToWorker(worker,
                      WithId(entry->request, turn.OpenPrivateRequest(worker, Purpose::kRestoring)));
  }
  if (entry->kind == Kind::kJournal) worker.tools.AllowAnother();
  restoring->awaited = *entry;
  restoring->plan.pop_back();
  return false;
}

void OnRestoreAnswered(Turn& turn, Worker& worker, const Frame& response) {
  Candidate::Restoring* restoring = worker.restoring();
  if (restoring == nullptr || !restoring->awaited) return;
  const Ledger::Entry entry = *std::exchange(restoring->awaited, std::nullopt);
  // A listen that is answered, rather than acknowledged, is over.
  const bool refused = entry.kind == Kind::kListen
                           ? response.is_response()
                           : response->kind == FrameKind::kError || response->is_error.is_true() ||
                                 LeavesWorkOpen(response);
  Ledger& ledger = turn.books.memory.ledger;
  if (!refused || !ledger.Holds(entry.stamp)) return;

  const std::string refusal = Cat("refused the session's ", LabelOf(entry.request));
  if (entry.kind == Kind::kLogLevel || entry.kind == Kind::kSubscription) {
    turn.Log(Occurrence::kWarning, worker, refusal);  // New code may have dropped a resource.
  } else if (HasAlternative(turn.books, worker)) {
    FailCandidate(turn, worker, refusal);
  } else if (entry.kind == Kind::kListen) {
    ledger.Erase(Kind::kListen, entry.request->id.key());
    turn.SendToClient(response.text());
  } else {
    ledger.CutJournal(entry.stamp);
    LoseState(turn, Cat("the new worker ", refusal));
  }
}

bool AwaitsListen(const Worker& worker, const RequestId& id) {
  const Candidate::Restoring* restoring = worker.restoring();
  return restoring != nullptr && restoring->awaited && restoring->awaited->kind == Kind::kListen &&
         restoring->awaited->request->id == id;
}

void Activate(Turn& turn, Worker& worker) {
  Books& books = turn.books;
  const bool rolled_over = books.IsRolloverCandidate(worker);
  const std::vector<Frame> parked = std::move(worker.candidate()->parked_callbacks);
  worker.role = Worker::Active{};
  worker.served = true;
  books.service = service::Serving{worker.id};
  books.last_activity = turn.now;
  books.memory.journal_casualties = 0;
  books.mishap.reset();
  turn.Log(Occurrence::kWorkerActivated, worker, Cat("is serving ", worker.generation.label()));

  LoseContext(turn, worker);
  AnnounceChanges(turn, worker, rolled_over);
  books.offer.generation = worker.generation;
  if (worker.discovery) OnDiscovered(turn, worker, *worker.discovery);
  OnListed(turn, worker, worker.tools);
  OnListed(turn, worker, worker.prompts);
  for (const Frame& request : parked) OnWorkerRequest(turn, worker, request);
  if (!rolled_over) return;

  // In a session that is not open yet, a release has proved nothing until it answers a call.
  if (books.session.live()) books.generations.set_fallback(worker.generation);
  if (Worker* spare = books.spare()) Dismiss(turn, *spare);
  books.spare_backoff = {};
  books.next_spare_at.reset();
  CompleteRollover(turn);
}

}  // namespace understudy
