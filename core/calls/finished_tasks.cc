#include "core/calls/finished_tasks.h"

#include <utility>

namespace understudy {
namespace {

constexpr size_t kMaxFinishedTasks = 1024;
constexpr ByteCount kMaxFinishedBytes = Mebibytes(64);

ByteCount SizeOf(const FinishedTasks::Task& task) {
  return task.status.size() + (task.result ? task.result->size() : ByteCount{});
}

}  // namespace

void FinishedTasks::Keep(Task task) {
  bytes_ += SizeOf(task);
  for (; !tasks_.empty() && (tasks_.size() == kMaxFinishedTasks || bytes_ > kMaxFinishedBytes);
       tasks_.pop_front())
    bytes_ -= SizeOf(tasks_.front());
  tasks_.push_back(std::move(task));
}

void FinishedTasks::Forget(JsonView task_id) {
  std::erase_if(tasks_, [&](const Task& task) {
    const bool is_same = task.status->body["taskId"].Spells(task_id.String());
    if (is_same) bytes_ -= SizeOf(task);
    return is_same;
  });
}

const Frame* FinishedTasks::AnswerTo(const Frame& request) const {
  if (request->method != Method::kTasksGet && request->method != Method::kTasksResult)
    return nullptr;
  const std::string id = request->body["taskId"].String();
  for (auto task = tasks_.rbegin(); task != tasks_.rend(); ++task) {
    if (!task->status->body["taskId"].Spells(id)) continue;
    if (request->method == Method::kTasksGet) return &task->status;
    return task->result ? &*task->result : nullptr;
  }
  return nullptr;
}

std::vector<std::string> FinishedTasks::Statuses() const {
  std::vector<std::string> statuses;
  statuses.reserve(tasks_.size());
  for (const Task& task : tasks_) statuses.emplace_back(task.status->body.text());
  return statuses;
}

}  // namespace understudy
