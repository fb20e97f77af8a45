#include "core/engine/routing/listens.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr Duration kTimeToDie = 250ms;

}  // namespace

bool OnListenEnded(StepContext& step, Worker& worker, const RequestId& id, const Frame& frame) {
  const auto is_same = [&](const Worker::ListenEnd& end) { return end.listen == id; };
  if (!worker.active() ||
      !step.engine.memory.restore_log.Has(RestoreLog::Kind::kListen, id.key()) ||
      std::any_of(worker.listen_ends.begin(), worker.listen_ends.end(), is_same)) {
    return false;
  }
  worker.listen_ends.push_back({id, frame.text(), step.now + kTimeToDie});
  return true;
}

void PassOnListenEnds(StepContext& step) {
  for (; IsDue(ListenDeadline(step.engine), step.now);
       step.engine.active()->listen_ends.pop_front()) {
    const Worker::ListenEnd& end = step.engine.active()->listen_ends.front();
    if (step.engine.memory.restore_log.Erase(RestoreLog::Kind::kListen, end.listen.key()))
      step.SendToClient(end.line);
  }
}

Deadline ListenDeadline(const Engine& engine) {
  const Worker* active = engine.active();
  return active == nullptr || active->listen_ends.empty() ? Deadline()
                                                          : active->listen_ends.front().due;
}

}  // namespace understudy
