#include "core/engine/rollover/health.h"

#include "core/base/text.h"
#include "core/engine/catalogs.h"
#include "core/engine/copies.h"
#include "core/engine/departures.h"
#include "core/engine/outcomes.h"
#include "core/mcp/errors.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

// An error of ours stands for an answer that we could not read, which may have been a good one.
bool IsServersRefusal(const Frame& response) {
  return response->kind == FrameKind::kError &&
         response->body["code"].Number() != kMethodNotFound &&
         !response->body["message"].String().starts_with("[understudy]");
}

Deadline RenewalDueAt(const Engine& engine) {
  const Worker* active = engine.workers.active();
  const bool may_begin = active != nullptr && active->health.symptom() && engine.session.live() &&
                         !engine.rollover.under_way() && !engine.closing.begun();
  // Without a list of its tools, a pin would be found only once it was lost.
  return may_begin && (engine.published.tools() || HasFreshCatalogs(engine, *active))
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
  } else if (IsDue(RenewalDueAt(engine), step.now)) {
    Renew(step, *active);
  }
}

Deadline HealthDeadline(const Engine& engine) {
  Deadline earliest = RenewalDueAt(engine);
  if (const Worker* active = engine.workers.active())
    KeepEarliest(earliest, active->health.deadline());
  return earliest;
}

}  // namespace understudy
