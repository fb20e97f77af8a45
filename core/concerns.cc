#include "core/concerns.h"

#include <array>
#include <utility>

#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/recovery/candidates.h"
#include "core/engine/recovery/hangs.h"
#include "core/engine/recovery/losses.h"
#include "core/engine/recovery/service.h"
#include "core/engine/rollover/phases.h"
#include "core/engine/rollover/triggers.h"
#include "core/engine/rollover/upgrades.h"
#include "core/engine/routing/agent_tools.h"
#include "core/engine/routing/closing.h"
#include "core/engine/routing/dispatch.h"
#include "core/engine/routing/failed_requests.h"
#include "core/engine/routing/progress.h"
#include "core/engine/routing/worker_output.h"
#include "core/engine/session_state.h"
#include "core/engine/stand_in.h"

namespace understudy {
namespace {

// A row leaves out what it has no use for.
struct Concern {
  // Does what the state allows. All that it changes must count in StepContext::moves(), or concern
  // only the rows below.
  void (*advance)(StepContext&) = nullptr;
  // Does what only a tick may.
  void (*expire)(StepContext&) = nullptr;
  Deadline (*deadline)(const Engine&) = nullptr;
  // Whether a frame has left `advance` nothing to do, given that one worker serves and the rows
  // above are quiet. Without it, that is always so. CheckedStep finds out if it is not.
  bool (*quiet)(const Engine&, const Worker& active) = nullptr;
  // The others neither advance nor set a deadline once the workers are being stopped for good.
  bool outlasts_service = false;
};

template <Deadline (*kOfWorker)(const Worker&)>
Deadline EarliestOfWorkers(const Engine& engine) {
  Deadline earliest;
  for (const auto& [id, worker] : engine.workers) KeepEarliest(earliest, kOfWorker(worker));
  return earliest;
}

Deadline GivingUpDeadline(const Worker& worker) { return worker.asked.deadline(); }
Deadline StopDeadline(const Worker& worker) { return worker.process.deadline(); }

// The order is that of a step's actions.
constexpr auto kConcerns = std::to_array<Concern>({
    {.expire = [](StepContext& step) { step.engine.open_work.Expire(step.now); },
     .deadline = [](const Engine& engine) { return engine.open_work.deadline(); }},
    {.advance = AttributeLostAnswers,
     .expire = ExpireLostAnswers,
     .deadline = EarliestOfWorkers<GivingUpDeadline>,
     .quiet = [](const Engine&, const Worker& active) { return !active.nameless.any(); },
     .outlasts_service = true},
    {.expire = ExpireStops, .deadline = EarliestOfWorkers<StopDeadline>, .outlasts_service = true},
    {.expire = ExpireOnStop,
     .deadline = [](const Engine& engine) { return engine.on_stop.deadline(); },
     .outlasts_service = true},
    {.expire = ExpireTimeouts, .deadline = TimeoutDeadline},
    {.advance = AdvanceInquiry,
     .deadline =
         [](const Engine& engine) {
           return engine.closing.stopping() ? Deadline()
                                            : engine.attended.ToDeadline(engine.inquiry.deadline());
         },
     .quiet = [](const Engine& engine, const Worker&) { return !engine.inquiry.out(); },
     .outlasts_service = true},
    {.advance = AdvanceUpgrade,
     .deadline = [](const Engine& engine) { return engine.upgrade.deadline(); },
     .quiet = [](const Engine& engine, const Worker&) { return !engine.upgrade.wanted(); },
     .outlasts_service = true},
    {.advance = AdvanceClosing,
     .deadline = [](const Engine& engine) { return engine.closing.deadline(); },
     .quiet = [](const Engine& engine, const Worker&) { return !engine.closing.begun(); },
     .outlasts_service = true},
    {.advance = AdvanceHoldoff,
     .deadline = [](const Engine& engine) { return engine.holdoff.deadline(); },
     .quiet = [](const Engine& engine, const Worker&) { return !engine.holdoff.active(); }},
    {.advance = AdvanceStandIn,
     .deadline = StandInDeadline,
     .quiet = [](const Engine& engine, const Worker&) { return engine.stand_in.over(); }},
    {.advance = AdvancePreparation,
     .deadline = PreparationDeadline,
     .quiet = [](const Engine& engine, const Worker&) { return !engine.loop_guard.restless(); }},
    {.advance = AdvanceHealth,
     .deadline = HealthDeadline,
     .quiet = [](const Engine& engine,
                 const Worker& active) { return active.health.IsQuiet(engine.now()); }},
    {.advance = AdvanceCandidates, .deadline = EarliestOfWorkers<CandidateDeadline>},
    {.advance = AdvanceRollover,
     .deadline = RolloverDeadline,
     .quiet = [](const Engine& engine, const Worker&) { return !engine.rollover.under_way(); }},
    {.advance = AdvanceService,
     .deadline = ServiceDeadline,
     .quiet = [](const Engine& engine,
                 const Worker&) { return !engine.settings.standby && !engine.settings.idle_stop; }},
    {.advance = AdvanceCheckpoints,
     .expire = ExpireCheckpoint,
     .deadline = CheckpointDeadline,
     .quiet = [](const Engine& engine, const Worker&) { return engine.checkpoints.is_idle(); }},
    {.advance = PumpQueue,
     .expire = ExpireQueue,
     .deadline = QueueDeadline,
     .quiet = [](const Engine& engine, const Worker&) { return engine.queue.empty(); }},
    {.advance = AdvanceCatalogs,
     .expire = ExpireCatalogs,
     .deadline = CatalogDeadline,
     .quiet = AreCatalogsQuiet},
    {.advance = DismissRetired},
    {.expire = PassOnListenEnds, .deadline = ListenDeadline},
    {.expire =
         [](StepContext& step) {
           if (IsDue(step.engine.announcements.deadline(), step.now)) PassOnAnnouncements(step);
         },
     .deadline = [](const Engine& engine) { return engine.announcements.deadline(); }},
    {.expire = KeepCallsAlive,
     .deadline = [](const Engine& engine) { return engine.heartbeat.deadline(); }},
    {.advance = AdvanceTurns,
     .deadline = [](const Engine& engine) { return engine.turns.deadline(); },
     .quiet = [](const Engine& engine, const Worker&) { return !engine.turns.deadline(); },
     .outlasts_service = true},
    {.advance = AdvanceDepartures,
     .quiet = [](const Engine&,
                 const Worker& active) { return !active.observed() && !active.cancelled.pinged(); },
     .outlasts_service = true},
    {.advance = AnswerAgentCalls,
     .deadline =
         [](const Engine& engine) {
           return engine.closing.stopping() ? Deadline() : AgentCallDeadline(engine);
         },
     .quiet = [](const Engine& engine,
                 const Worker&) { return engine.agent_calls.waiting().empty(); },
     .outlasts_service = true},
});

// Calls `visit` with each row that is in force. The rows are constants there, so that the compiler
// drops their empty cells and inlines the rest.
template <typename Visit>
void ForEachConcern(const Engine& engine, const Visit& visit) {
#pragma GCC unroll 64
  for (const Concern& concern : kConcerns) {
    if (concern.outlasts_service || !engine.closing.stopping()) visit(concern);
  }
}

}  // namespace

void RunToFixpoint(StepContext& step) {
  for (bool moved = true; moved;) {
    const uint64_t before = step.moves();
    ForEachConcern(step.engine, [&](const Concern& concern) {
      if (concern.advance != nullptr) concern.advance(step);
    });
    moved = step.moves() != before;
  }
  // The shell hears only how things have come to stand.
  ApplyBackpressure(step);
  ObserveWorkers(step);
}

bool IsSteady(const Engine& engine) {
  const Worker* active = engine.workers.active();
  bool is_steady = active != nullptr && engine.workers.size() == 1;
  ForEachConcern(engine, [&](const Concern& concern) {
    is_steady = is_steady && (concern.quiet == nullptr || concern.quiet(engine, *active));
  });
  return is_steady;
}

void ExpireAll(StepContext& step) {
  for (const Concern& concern : kConcerns) {
    if (concern.expire != nullptr) concern.expire(step);
  }
}

Deadline EarliestDeadline(const Engine& engine) {
  Deadline earliest;
  if (engine.closing.exited()) return earliest;
  ForEachConcern(engine, [&](const Concern& concern) {
    if (concern.deadline != nullptr) KeepEarliest(earliest, concern.deadline(engine));
  });
  return earliest;
}

}  // namespace understudy
