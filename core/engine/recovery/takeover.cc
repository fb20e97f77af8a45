#include "core/engine/recovery/takeover.h"

#include <algorithm>
#include <utility>

#include "core/engine/answers.h"
#include "core/engine/callbacks.h"
#include "core/engine/catalogs.h"
#include "core/engine/departures.h"
#include "core/engine/memory.h"
#include "core/engine/outcomes.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/snapshots.h"
#include "core/engine/stand_in.h"
#include "core/wire/compose.h"

namespace understudy {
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

}  // namespace understudy
