#include "core/engine/rollover/tasks.h"

#include <optional>
#include <utility>

#include "core/base/variants.h"

namespace understudy {
namespace {

bool IsDraining(const Engine& engine) {
  return engine.workers.active() != nullptr &&
         engine.rollover.in<rollover::Holding, rollover::Overdue>();
}

}  // namespace

void FollowTasks(StepContext& step) {
  if (!IsDraining(step.engine)) return;
  Worker& active = *step.engine.workers.active();
  const auto question = step.engine.open_work.TakeQuestion(
      active.id, step.engine.in_flight.CountIn(active.id) > 0, step.now);
  if (!question) return;
  active.asked.Forget(Purpose::kTask);
  step.Ask(
      active, Purpose::kTask, question->method,
      step.engine.session.dialect().ParamsWith(JsonObject().Json("taskId", question->task_id)));
}

void OnTaskQuestionAnswered(StepContext& step, const Frame& response) {
  Engine& engine = step.engine;
  const bool modern = Is<Dialect::Modern>(engine.session.dialect().era());
  if (auto task = engine.open_work.OnQuestionAnswered(response, modern, step.now))
    engine.finished_tasks.Keep(*std::move(task));
}

Deadline TaskDeadline(const Engine& engine) {
  return IsDraining(engine) ? engine.open_work.QuestionDeadline(engine.workers.active()->id)
                            : std::nullopt;
}

}  // namespace understudy
