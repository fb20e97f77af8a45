#include "core/calls/open_work.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr Duration kUnattendedLifetime = 10min;
// A task that is said to be running after its time is up still runs; so may one that was cancelled.
constexpr Duration kOvertime = 1min;
constexpr Duration kTimeToCancel = 10s;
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
  if (response->kind == FrameKind::kError) {
    item.finished = item.finished || response->body["code"].Number() == kInvalidParams;
  } else {  // In the extension this only acknowledges the wish.
    item.has_lifetime = true;
    item.expires = std::min(item.expires, now + kTimeToCancel);
    KeepEarliest(earliest_, Deadline(item.expires));
  }
}

void OpenWork::Update(Item& item, JsonView task, Instant now) {
  if (!task["status"]) return;
  item.finished = item.finished || HasEnded(task);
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

}  // namespace understudy
