#include "core/engine/routing/listens.h"

namespace understudy {
namespace {

constexpr Duration kTimeToDie = 250ms;

}  // namespace

bool OnListenEnded(StepContext& step, Worker& worker, const RequestId& id, const Frame& frame) {
  return worker.active() && step.engine.restore_log.Has(RestoreLog::Kind::kListen, id.key()) &&
         worker.listen_ends.Add({id, frame.text(), step.now + kTimeToDie});
}

void PassOnListenEnds(StepContext& step) {
  Worker* const active = step.engine.workers.active();
  if (active == nullptr) return;
  while (const std::optional<ListenEnds::End> end = active->listen_ends.TakeDue(step.now)) {
    if (step.engine.restore_log.Erase(RestoreLog::Kind::kListen, end->listen.key()))
      step.SendToClient(end->line);
  }
}

Deadline ListenDeadline(const WorkerPool& workers) {
  return workers.active() == nullptr ? Deadline() : workers.active()->listen_ends.deadline();
}

}  // namespace understudy
