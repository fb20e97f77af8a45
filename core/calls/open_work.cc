#include "core/calls/open_work.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/base/doubling.h"
#include "core/base/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr Duration kUnattendedLifetime = 10min;
// A task that is said to be running after its time is up still runs.
constexpr Duration kOvertime = 1min;
constexpr Duration kTimeToAnswerUs = 3s;  // Less than a drain.
constexpr Doubling kAskIntervals{250ms, 30s};
constexpr Duration kLongestLifetime = 365 * 24h;
constexpr int kUrlElicitationRequired = -32042;
constexpr size_t kMaxItems = 4096;

size_t KeyOf(const std::string& text) { return std::hash<std::string>()(text); }

size_t TaskKey(JsonView task) { return KeyOf("task " + task["taskId"].String()); }

size_t RoundKey(const Frame& request, JsonView state) {
  if (state) return KeyOf("state " + state.String());
  return KeyOf(Cat(NameOf(request->method), " ", request->body["name"].String(),
                   request->body["uri"].String()));
}

size_t SignInKey(JsonView elicitation) {
  return KeyOf("elicitation " + elicitation["elicitationId"].String());
}

size_t CallbackKey(const RequestId& id) { return KeyOf("callback " + id.key()); }

size_t KeyFollowedBy(const Frame& request) {
  return IsContinuation(request) ? RoundKey(request, request->request_state)
                                 : TaskKey(request->body);
}

bool HasEnded(JsonView task) {
  const JsonView status = task["status"];
  return status.Spells("completed") || status.Spells("failed") || status.Spells("cancelled");
}

// Whether the client has now heard all that it will of the task.
bool ClosesTask(const Frame& request, const Frame& response) {
  if (request->method == Method::kTasksResult) return true;
  // Only this error says that the task is unknown. Any other may pass.
  if (response->kind == FrameKind::kError) {
    return request->method == Method::kTasksGet &&
           response->body["code"].Number() == kInvalidParams;
  }
  // In the extension a finished task comes with its outcome; before it, tasks/result must follow.
  return response->body["status"].Spells("cancelled") ||
         (request->version && HasEnded(response->body));
}

}  // namespace

std::optional<WorkerId> OpenWork::OwnerOf(const Frame& request) const {
  if (!FollowsUp(request)) return std::nullopt;
  const auto [first, last] = items_.equal_range(KeyFollowedBy(request));
  if (first == last) return std::nullopt;
  return first->second.owner;
}

void OpenWork::OnSent(const Frame& request, Instant now) {
  if (!FollowsUp(request)) return;
  const auto [first, last] = items_.equal_range(KeyFollowedBy(request));
  if (first == last) return;
  if (IsContinuation(request)) {
    items_.erase(first);
  } else if (!first->second.has_lifetime) {
    first->second.expires = now + kUnattendedLifetime;
  }
}

void OpenWork::OnAnswered(const Frame& request, const Frame& response, Origin origin, Instant now) {
  if (FollowsUp(request) && !IsContinuation(request)) return OnTaskAnswer(request, response, now);
  if (response->kind == FrameKind::kError) {
    if (response->body["code"].Number() != kUrlElicitationRequired) return;
    for (const JsonView elicitation : response->body["data"]["elicitations"].Elements())
      OpenSignIn(elicitation, origin.worker, RoundKey(request, {}), now);
    return;
  }
  // The server need not say when a sign-in is complete, but a retry that succeeds does.
  if (has_had_sign_in_ && !response->is_error.is_true())
    CloseSignIns(origin.worker, RoundKey(request, {}));
  if (!LeavesWorkOpen(response)) return;
  const JsonView task = TaskIn(response);
  // A later round is old work, however late its request came.
  Item item{.owner = origin.worker,
            .origin = IsContinuation(request) ? Arrival{} : origin.arrival,
            .expires = now + kUnattendedLifetime,
            .kind = task ? Kind::kTask : Kind::kRound,
            .may_write = origin.may_write,
            .began = now};
  if (!task) return Open(RoundKey(request, response->request_state), item);
  item.task_id = task["taskId"].text();
  Update(item, task, now);
  items_.erase(TaskKey(task));
  Open(TaskKey(task), item);
}

void OpenWork::OnTaskAnswer(const Frame& request, const Frame& response, Instant now) {
  const auto task = items_.find(TaskKey(request->body));
  if (task == items_.end()) return;
  if (ClosesTask(request, response)) return static_cast<void>(items_.erase(task));
  Item& item = task->second;
  if (response->kind == FrameKind::kResult) Update(item, response->body, now);
  if (request->method != Method::kTasksCancel) return;
  // In the extension a result only acknowledges the wish.
  item.finished = item.finished || response->body["code"].Number() == kInvalidParams;
  item.ask_at = now;
  item.ask_interval = {};
}

std::optional<OpenWork::Question> OpenWork::TakeQuestion(WorkerId owner, bool is_busy,
                                                         Instant now) {
  if (asked_ && !asked_->overdue && (std::exchange(asked_->behind_a_call, is_busy) || is_busy))
    asked_->until = now + kTimeToAnswerUs;
  if (asked_ && now < asked_->until) return std::nullopt;
  if (asked_) {
    const auto ignored = items_.find(asked_->key);
    if (ignored != items_.end() && (!ignored->second.finished || asked_->overdue)) {
      asked_->overdue = true;
    } else {
      if (ignored != items_.end()) items_.erase(ignored);
      asked_.reset();
    }
  }
  const auto turn = [&](const auto& entry) {
    const Item& item = entry.second;
    return std::tuple(!MayAskAfter(item, owner), item.ask_at, item.began, item.origin);
  };
  const auto next = std::ranges::min_element(items_, {}, turn);
  if (next == items_.end() || !MayAskAfter(next->second, owner) || now < next->second.ask_at)
    return std::nullopt;
  Item& item = next->second;
  item.ask_interval = kAskIntervals.After(item.ask_interval);
  item.ask_at = now + kTimeToAnswerUs;
  asked_ = {.key = next->first, .until = now + kTimeToAnswerUs, .behind_a_call = is_busy};
  return Question{item.last_status ? Method::kTasksResult : Method::kTasksGet, item.task_id};
}

std::optional<FinishedTasks::Task> OpenWork::OnQuestionAnswered(const Frame& response,
                                                                bool status_has_outcome,
                                                                Instant now) {
  const auto asked = std::exchange(asked_, std::nullopt);
  const auto task = asked ? items_.find(asked->key) : items_.end();
  if (task == items_.end()) return std::nullopt;
  Item& item = task->second;
  item.ask_at = now + item.ask_interval;
  if (item.last_status)
    return FinishedTasks::Task{*items_.extract(task).mapped().last_status, response};
  if (response->kind == FrameKind::kError || !HasEnded(response->body)) {
    if (item.finished || response->body["code"].Number() == kInvalidParams) items_.erase(task);
    return std::nullopt;
  }
  if (status_has_outcome || response->body["status"].Spells("cancelled")) {
    items_.erase(task);
    return FinishedTasks::Task{response, std::nullopt};
  }
  item.finished = true;
  item.last_status = response;
  item.ask_at = now;
  return std::nullopt;
}

// A worker that leaves a question unanswered gets no more of them, but about what has finished.
bool OpenWork::MayAskAfter(const Item& item, WorkerId owner) const {
  return item.owner == owner && !item.task_id.empty() && (!asked_ || item.finished);
}

Deadline OpenWork::QuestionDeadline(WorkerId owner) const {
  if (asked_ && !asked_->overdue) return asked_->behind_a_call ? Deadline() : asked_->until;
  Deadline earliest;
  for (const auto& [key, item] : items_) {
    if (MayAskAfter(item, owner)) KeepEarliest(earliest, Deadline(item.ask_at));
  }
  return earliest;
}

void OpenWork::Update(Item& item, JsonView task, Instant now) {
  if (!task["status"]) return;
  if (HasEnded(task) && !std::exchange(item.finished, true)) item.ask_at = now;
  const JsonView ttl = task["ttlMs"] ? task["ttlMs"] : task["ttl"];
  if (const std::optional<double> milliseconds = ttl.Number()) {
    const std::chrono::duration<double, std::milli> stated(std::max(*milliseconds, 0.0));
    item.has_lifetime = true;
    item.expires = item.began + (stated < kLongestLifetime ? std::chrono::ceil<Duration>(stated)
                                                           : kLongestLifetime);
  } else if (ttl.is_null()) {
    // No limit. Even so, a result that nobody fetches must not keep its worker for ever.
    item.has_lifetime = !item.finished;
    item.expires = now + (item.finished ? kUnattendedLifetime : kLongestLifetime);
  }
  if (item.expires <= now) item.expires = now + kOvertime;
  KeepEarliest(earliest_, Deadline(item.expires));
}

void OpenWork::OnTaskStatus(const Frame& notification, Instant now) {
  const auto task = items_.find(TaskKey(notification->body));
  if (task != items_.end()) Update(task->second, notification->body, now);
}

void OpenWork::OnCallback(const Frame& request, WorkerId worker, Instant now) {
  if (request->method == Method::kElicit && request->body["mode"].Spells("url"))
    OpenSignIn(request->body, worker, CallbackKey(request->id), now);
}

void OpenWork::OnCallbackDeclined(const RequestId& id, WorkerId worker) {
  CloseSignIns(worker, CallbackKey(id));
}

void OpenWork::OnElicitationComplete(const Frame& notification) {
  items_.erase(SignInKey(notification->body));
}

void OpenWork::OpenSignIn(JsonView elicitation, WorkerId worker, size_t cause, Instant now) {
  has_had_sign_in_ = true;
  items_.erase(SignInKey(elicitation));
  Open(SignInKey(elicitation), {.owner = worker,
                                .origin = Arrival{},
                                .expires = now + kUnattendedLifetime,
                                .kind = Kind::kSignIn,
                                .cause = cause});
}

void OpenWork::CloseSignIns(WorkerId worker, size_t cause) {
  std::erase_if(items_, [&](const auto& entry) {
    const Item& item = entry.second;
    return item.kind == Kind::kSignIn && item.owner == worker && item.cause == cause;
  });
}

void OpenWork::Expire(Instant now) {
  if (!IsDue(earliest_, now)) return;
  std::erase_if(items_, [&](const auto& entry) { return entry.second.expires <= now; });
  earliest_.reset();
  for (const auto& [key, item] : items_) KeepEarliest(earliest_, Deadline(item.expires));
}

void OpenWork::Forget(WorkerId owner) {
  std::erase_if(items_, [&](const auto& entry) { return entry.second.owner == owner; });
}

void OpenWork::Open(size_t key, Item item) {
  if (items_.empty()) earliest_.reset();
  KeepEarliest(earliest_, Deadline(item.expires));
  if (items_.size() == kMaxItems) {
    items_.erase(std::min_element(items_.begin(), items_.end(), [](auto& left, auto& right) {
      return left.second.expires < right.second.expires;
    }));
  }
  items_.emplace(key, item);
}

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
