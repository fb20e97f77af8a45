// The outcomes of tasks that we have fetched for the client, so that their worker could leave.
#pragma once

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "core/base/units.h"
#include "core/wire/frame.h"

namespace understudy {

class FinishedTasks {
 public:
  struct Task {
    Frame status;                 // The answer to tasks/get.
    std::optional<Frame> result;  // That to tasks/result, in the revision that has it.

    void Carry(auto& field) {
      field("status", status);
      field("result", result);
    }
  };

  // Past a limit, the oldest goes.
  void Keep(Task task);
  // A worker has given this id to a new task.
  void Forget(JsonView task_id);

  // The answer that was kept for this tasks/get or tasks/result, under an id of ours; else null.
  const Frame* AnswerTo(const Frame& request) const;

  // As tasks/list shows them.
  std::vector<std::string> Statuses() const;

  void Carry(auto& field) {
    field("tasks", tasks_);
    field("bytes", bytes_);
  }

 private:
  std::deque<Task> tasks_;
  ByteCount bytes_;
};

}  // namespace understudy
