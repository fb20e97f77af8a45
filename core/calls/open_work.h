// Work that outlives its request.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/mcp/follow_ups.h"
#include "core/wire/frame.h"

namespace understudy {

// The outcomes of tasks that we have fetched for the client, so that their worker could leave.
class FinishedTasks {
 public:
  struct Task {
    Frame status;                 // The answer to tasks/get.
    std::optional<Frame> result;  // That to tasks/result, in the revision that has it.

    void Carry(auto& field) {
      field("status", status);
      field("result", result);
    }
    bool operator==(const Task&) const = default;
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
  bool operator==(const FinishedTasks&) const = default;

 private:
  std::deque<Task> tasks_;
  ByteCount bytes_;
};

// Work that outlives its request, and lives in one worker: tasks, multi-round calls that wait for
// the client's input, and sign-ins that the user finishes in a browser.

// A task is kept for as long as its server says. Work of no stated lifetime is forgotten when
// nobody has attended to it for ten minutes. Past a limit, the work that would expire first is.
class OpenWork {
 public:
  enum class Kind { kTask, kRound, kSignIn };
  struct Origin {
    WorkerId worker;
    Arrival arrival;
    bool may_write;
    bool operator==(const Origin&) const = default;
  };
  struct Item {
    WorkerId owner;
    Arrival origin;
    Instant expires;
    Kind kind;
    bool may_write = false;
    bool finished = false;  // A task whose result waits to be fetched.
    Instant began = {};
    bool has_lifetime = false;  // Its server has stated one.
    // Of a sign-in: the request that it holds up, or the callback that announced it.
    size_t cause = 0;
    // Of a task, for our own questions about it.
    std::string task_id = {};
    Instant ask_at = {};
    Duration ask_interval = {};
    std::optional<Frame> last_status = {};

    void Carry(auto& field) {
      field("owner", owner);
      field("origin", origin);
      field("expires", expires);
      field("kind", kind);
      field("may_write", may_write);
      field("finished", finished);
      field("began", began);
      field("has_lifetime", has_lifetime);
      field("cause", cause);
      field("task_id", task_id);
      field("ask_at", ask_at);
      field("ask_interval", ask_interval);
      field("last_status", last_status);
    }
    bool operator==(const Item&) const = default;
  };

  std::optional<WorkerId> OwnerOf(const Frame& request) const;

  void OnSent(const Frame& request, Instant now);
  void OnAnswered(const Frame& request, const Frame& response, Origin origin, Instant now);
  void OnTaskStatus(const Frame& notification, Instant now);
  // `worker` asks the client something. Ids are the worker's own.
  void OnCallback(const Frame& request, WorkerId worker, Instant now);
  void OnCallbackDeclined(const RequestId& id, WorkerId worker);
  void OnElicitationComplete(const Frame& notification);

  // A client may never ask again, so while a rollover waits for `owner` we follow its tasks
  // ourselves, one question at a time. The answer yields a task once its outcome is known.
  struct Question {
    Method method;
    std::string task_id;  // As JSON.
    bool operator==(const Question&) const = default;
  };
  std::optional<Question> TakeQuestion(WorkerId owner, bool is_busy, Instant now);
  std::optional<FinishedTasks::Task> OnQuestionAnswered(const Frame& response,
                                                        bool status_has_outcome, Instant now);
  Deadline QuestionDeadline(WorkerId owner) const;

  void Expire(Instant now);
  void Forget(WorkerId owner);

  // May come early, never late.
  Deadline deadline() const { return items_.empty() ? Deadline() : earliest_; }

  size_t size() const { return items_.size(); }

  template <typename Predicate>
  const Item* FindIf(const Predicate& predicate) const {
    for (const auto& [key, item] : items_) {
      if (predicate(item)) return &item;
    }
    return nullptr;
  }

  bool HasAny(WorkerId owner) const {
    return FindIf([&](const Item& item) { return item.owner == owner; }) != nullptr;
  }

  bool IsWriting(WorkerId owner) const {
    return FindIf([&](const Item& item) {
             return item.owner == owner && item.kind == Kind::kTask && item.may_write &&
                    !item.finished;
           }) != nullptr;
  }

  void Carry(auto& field) {
    field("items", items_);
    field("earliest", earliest_);
    field("asked", asked_);
    field("has_had_sign_in", has_had_sign_in_);
  }
  bool operator==(const OpenWork&) const = default;

 private:
  struct Asked {
    size_t key;
    Instant until;
    bool overdue = false;
    bool behind_a_call = false;  // Its time begins again when the worker is free.

    void Carry(auto& field) {
      field("key", key);
      field("until", until);
      field("overdue", overdue);
      field("behind_a_call", behind_a_call);
    }
    bool operator==(const Asked&) const = default;
  };

  bool MayAskAfter(const Item& item, WorkerId owner) const;
  void OnTaskAnswer(const Frame& request, const Frame& response, Instant now);
  void Update(Item& item, JsonView task, Instant now);
  void OpenSignIn(JsonView elicitation, WorkerId worker, size_t cause, Instant now);
  void CloseSignIns(WorkerId worker, size_t cause);
  void Open(size_t key, Item item);

  // By a hash of the task's or elicitation's id or the round's state, any of which may be large.
  // Rounds that carry no state share a key.
  std::multimap<size_t, Item> items_;
  Deadline earliest_;
  std::optional<Asked> asked_;
  bool has_had_sign_in_ = false;  // Spares most sessions a search at each answer.
};

}  // namespace understudy
