#include "core/hub/group.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/calls/failure.h"
#include "core/hub/translation.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

constexpr std::string_view kGroupsOpening = R"("opening")";
constexpr size_t kMostTasksOfAMember = 1024;
constexpr size_t kMostListensOfAMember = 1024;
constexpr std::string_view kNotCertain =
    "[understudy] Several clients share this server, and it is not certain which is meant";
constexpr auto kLogLevels = std::to_array<std::string_view>(
    {"debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"});

std::optional<size_t> LevelIn(const Frame& frame) {
  const auto level = static_cast<size_t>(
      std::ranges::find(kLogLevels, frame->body["level"].String()) - kLogLevels.begin());
  return level < kLogLevels.size() ? std::optional(level) : std::nullopt;
}

bool NamesATask(Method method) {
  return method == Method::kTasksGet || method == Method::kTasksResult ||
         method == Method::kTasksCancel || method == Method::kTasksUpdate ||
         method == Method::kTaskStatus;
}

std::vector<std::string> UrisOf(const Member& member) {
  std::vector<std::string> uris(member.subscriptions.begin(), member.subscriptions.end());
  for (const Frame& listen : member.listens)
    std::ranges::move(hub::UrisOf(listen), std::back_inserter(uris));
  return uris;
}

// The server has agreed one revision with the first client. An older client gets its own.
SharedText AnswerOpening(const Frame& initialize, const Frame& opened) {
  const JsonView asked = initialize->body["protocolVersion"];
  const JsonView agreed = opened->body["protocolVersion"];
  Splice splice(opened.text());
  splice.Replace(opened->id_text, initialize->id_text.text());
  if (IsAmong(asked.String(), {"2024-11-05", "2025-03-26", "2025-06-18"}) &&
      asked.String() < agreed.String())
    splice.Replace(agreed, asked.text());
  return splice.Apply();
}

}  // namespace

Group::Group(const Plan& plan, Outbox& out, SessionNumber number, const Member& founder,
             bool is_trial)
    : plan_(plan),
      out_(out),
      link_(out, {number, /*shared=*/true, is_trial}),
      is_trial_(is_trial),
      opening_(founder.opening) {
  if (opening_) Send(WithId(*opening_, kGroupsOpening));
}

void Group::Join(Member& member) {
  if (std::exchange(member.has_had_group, true))
    member.Tell(News{.restarted = true}, plan_.settings);
  if (opened_) Subscribe(Method::kSubscribe, UrisOf(member));
  member.group = this;
  members_.push_back(&member);
  member.Tell(tools_);
  FollowLogLevels();
}

void Group::Leave(Member& member) {
  std::erase(members_, &member);
  member.group = nullptr;
  link_.OnUsed();
  for (const std::string& id : member.TakeServersQuestions())
    Send(ComposeError(id, kInternalError, "[understudy] The client has gone"));
  Subscribe(Method::kUnsubscribe, UrisOf(member));
  FollowLogLevels();
}

void Group::Forget(const Member& member) {
  for (auto call = calls_.begin(); call != calls_.end();) {
    if (const auto each = call++; each->second.member == &member) Abandon(each);
  }
}

void Group::OnRequest(Member& member, const Frame& request) {
  if (opening_ && request->method == Method::kListen &&
      member.listens.size() < kMostListensOfAMember) {
    Subscribe(Method::kSubscribe, hub::UrisOf(request));
    member.listens.push_back(request);
    return member.Tell(AcknowledgeListen(request));
  }
  if (const std::optional<SharedText> answer = AnswerHere(member, request))
    return member.Answer(request->id, answer);
  const Call call{&member, {request, member.NextArrival(), out_.now()}};
  if (const auto refusal =
          member.is_many() ? std::nullopt
                           : member.memory.Admit(call.call, catalog(), plan_.settings, out_.now()))
    return member.Answer(request->id,
                         ComposeFailure(request, *refusal, {}, plan_.settings.failures));
  const ExchangeId id{++last_id_};
  calls_.emplace(id, call);
  Send(switchboard_.Connect(id, ForServer(member, request)));
}

std::optional<SharedText> Group::AnswerHere(Member& member, const Frame& request) {
  const std::string_view id = request->id_text.text();
  if (request->method == Method::kInitialize) return AnswerOpening(request, opened_.value());
  if (request->method == Method::kDiscover && opened_) return AnswerDiscovery(request, *opened_);
  // A checkpoint holds every member's state.
  if (request->method == Method::kCheckpoint || request->method == Method::kRestore)
    return ComposeError(id, kMethodNotFound, "Method not found");
  if (NamesATask(request->method)) {
    const Member* owner = OwnerOfTask(request->body["taskId"].String());
    if (owner != nullptr && owner != &member)
      return ComposeError(id, kInvalidParams, "Task not found");
  }
  if (request->method != Method::kUnsubscribe) return std::nullopt;
  const std::string uri = request->body["uri"].String();
  member.subscriptions.erase(uri);
  return IsSubscribed(uri) ? std::optional(ComposeResult(id, "{}")) : std::nullopt;
}

Frame Group::ForServer(Member& member, const Frame& request) {
  if (opening_ && request->version) return WithoutEnvelope(request);
  if (request->method == Method::kSubscribe)
    member.subscriptions.insert(request->body["uri"].String());
  const std::optional<size_t> level =
      request->method == Method::kSetLevel ? LevelIn(request) : std::nullopt;
  if (!level) return request;
  member.log_level = level;
  log_level_ = WantedLogLevel();
  return Reread(Splice(request.text())
                    .Replace(request->body["level"], Quote(kLogLevels.at(*log_level_)))
                    .Apply());
}

void Group::OnCancelled(Member& member, const RequestId& id) {
  const auto call = std::ranges::find_if(calls_, [&](const auto& each) {
    return each.second.member == &member && each.second.call.request->id == id;
  });
  if (call != calls_.end()) Abandon(call);
  const auto listen =
      std::ranges::find_if(member.listens, [&](const Frame& each) { return each->id == id; });
  if (listen == member.listens.end() || member.group != this) return;
  const std::vector<std::string> uris = hub::UrisOf(*listen);
  member.listens.erase(listen);
  Subscribe(Method::kUnsubscribe, uris);
}

void Group::Abandon(std::map<ExchangeId, Call>::iterator call) {
  std::erase_if(abandoned_, [&](const auto& each) { return each.second <= out_.now(); });
  if (call->second.is_running)
    abandoned_[call->second.member->number()] = out_.now() + kDefaultCancelGrace;
  Send(switchboard_.HangUp(call->first).value());
  calls_.erase(call);
}

void Group::OnStep(const std::vector<understudy::Action>& actions) {
  if (const std::optional<News> news = news_.OnStep(actions, plan_.settings)) {
    for (Member* member : members_) member->Tell(*news, plan_.settings);
  }
  for (const understudy::Action& action : actions) {
    if (const auto* send = std::get_if<action::SendToClient>(&action)) OnLine(send->line);
    const auto* send = std::get_if<action::SendToWorker>(&action);
    if (send == nullptr) continue;
    const auto call = calls_.find(Switchboard::CallerOf(JsonView(send->line.view())["id"]));
    if (call == calls_.end()) continue;
    const Method method = call->second.call.request->method;
    call->second.is_running = !IsListing(method) && method != Method::kListen;
  }
}

void Group::OnLine(const SharedText& line) {
  const Line decoded = out_.DecodeOutput(line);
  const auto* found = std::get_if<Frame>(&decoded.content);
  if (found == nullptr) return;
  const Frame& frame = *found;
  if (frame->kind == FrameKind::kRequest) return OnCallback(frame);
  if (frame->id_text.text() == kGroupsOpening) {
    opened_ = frame;
    if (!ready()) return;
    Send(ComposeNotification(Method::kInitialized, {}));
    // Those who come from another group bring theirs.
    const std::vector<Member*> members = std::exchange(members_, {});
    for (Member* member : members) {
      Subscribe(Method::kSubscribe, UrisOf(*member));
      members_.push_back(member);
    }
    return;
  }
  std::optional<Switchboard::Routed> routed = switchboard_.Route(frame);
  if (!routed) return frame.is_response() || frame->subscription ? void() : OnNotification(frame);
  const auto call = calls_.find(routed->caller);
  if (frame.is_response()) {
    OnAnswer(call->first, call->second, Reread(routed->line));
  } else {
    call->second.member->Tell(std::move(routed->line));
  }
  if (routed->is_last) calls_.erase(call);
}

void Group::OnAnswer(ExchangeId id, const Call& call, const Frame& response) {
  Member& member = *call.member;
  const Frame& request = call.call.request;
  if (request->method == Method::kSubscribe && response->kind == FrameKind::kError)
    member.subscriptions.erase(request->body["uri"].String());
  const JsonView task =
      response->result_type.Spells("task") ? response->body["taskId"] : response->task["taskId"];
  if (task) member.tasks.push_back(task.String());
  if (task && request->progress_token)
    task_tokens_[id] = {member.number(), std::string(request->progress_token.text())};
  if (task_tokens_.size() > kMostTasksOfAMember) task_tokens_.erase(task_tokens_.begin());
  if (member.tasks.size() > kMostTasksOfAMember) member.tasks.pop_front();

  SharedText answer = member.is_many() ? response.text()
                                       : member.memory.OnAnswered(call.call, response, catalog(),
                                                                  plan_.settings, out_.now());
  if (const JsonView tasks =
          request->method == Method::kTasksList ? response->body["tasks"] : JsonView()) {
    std::vector<std::string> own;
    for (const JsonView each : tasks.Elements()) {
      if (OwnerOfTask(each["taskId"].String()) == &member) own.emplace_back(each.text());
    }
    answer = Splice(response.text()).Replace(tasks, JsonArray(own)).Apply();
  }
  member.Answer(request->id,
                opening_ && request->version ? WithResultType(request, Reread(answer)) : answer);
}

void Group::OnCallback(const Frame& request) {
  const std::string id(request->id_text.text());
  if (request->method == Method::kPing) return Send(ComposeResult(id, "{}"));
  if (request->method == Method::kRootsList) {
    uses_roots_ = true;
    awaiting_roots_.push_back(id);
    return roots_ ? AnswerRoots(roots_) : void();
  }
  Member* const member = MemberBehind(request);
  if (member != nullptr && member->opening)
    return member->Tell(WithId(request, member->OpenQuestion(id)));
  Send(ComposeError(id, kInternalError,
                    member != nullptr ? "[understudy] The client cannot be asked" : kNotCertain));
}

void Group::OnNotification(const Frame& notification) {
  const Method method = notification->method;
  if (method == Method::kProgress) return OnProgressOfTask(notification);
  if (method == Method::kCancelled) {
    const JsonView id = notification->body["requestId"];
    std::erase(awaiting_roots_, id.text());
    for (Member* member : members_) {
      if (const std::optional<std::string> own = member->WithdrawQuestion(RequestId(id)))
        member->Tell(Splice(notification.text()).Replace(id, *own).Apply());
    }
    return;
  }
  const bool is_for_all = method == Method::kToolsChanged || method == Method::kPromptsChanged ||
                          method == Method::kResourcesChanged ||
                          method == Method::kElicitationComplete;
  const bool is_log = notification->method_text.Spells("notifications/message");
  const Member* const behind = MemberBehind(notification);
  const bool is_quiet =
      std::ranges::none_of(calls_, [](const auto& each) { return each.second.is_running; });
  const auto wants = [&](const Member& member) {
    if (method == Method::kResourceUpdated)
      return std::ranges::any_of(member.subscriptions, [&](const std::string& uri) {
        return Covers(uri, notification->body["uri"].String());
      });
    if (is_log && member.log_level)
      return LevelIn(notification) >= member.log_level &&
             (behind == &member || (behind == nullptr && is_quiet));
    return is_for_all || behind == &member;
  };
  for (Member* member : members_) {
    if (wants(*member) && (member->is_initialized || !opening_)) member->Tell(notification.text());
    for (const Frame& listen : member->listens) {
      if (std::optional<SharedText> tagged = ForListen(listen, notification))
        member->Tell(*std::move(tagged));
    }
  }
}

Member* Group::MemberBehind(const Frame& frame) {
  const JsonView task = NamesATask(frame->method)
                            ? frame->body["taskId"]
                            : frame->meta["io.modelcontextprotocol/related-task"]["taskId"];
  if (task) return OwnerOfTask(task.String());
  std::set<SessionNumber> busy;
  for (const auto& [number, until] : abandoned_) {
    if (out_.now() < until) busy.insert(number);
  }
  for (const auto& [id, call] : calls_) {
    if (call.is_running) busy.insert(call.member->number());
  }
  if (busy.empty() && members_.size() == 1) return members_.front();
  const auto member = busy.size() == 1 ? std::ranges::find(members_, *busy.begin(), &Member::number)
                                       : members_.end();
  return member == members_.end() ? nullptr : *member;
}

Member* Group::OwnerOfTask(const std::string& task) const {
  const auto owner = std::ranges::find_if(
      members_, [&](const Member* member) { return std::ranges::count(member->tasks, task) > 0; });
  return owner == members_.end() ? nullptr : *owner;
}

bool Group::IsSubscribed(const std::string& uri) const {
  return std::ranges::any_of(
      members_, [&](const Member* member) { return std::ranges::count(UrisOf(*member), uri) > 0; });
}

// Nobody waits for the answer.
void Group::Ask(Method method, std::string_view params) {
  Send(ComposeRequest(Quote(Cat("own", ++last_id_)), method, params));
}

// For the URIs that no present member holds.
void Group::Subscribe(Method method, const std::vector<std::string>& uris) {
  if (!opened_ || link_.closing()) return;
  for (const std::string& uri : uris) {
    if (!IsSubscribed(uri)) Ask(method, JsonObject().Text("uri", uri).Build());
  }
}

bool Group::HasCallOf(const Member& member) const {
  return std::ranges::any_of(calls_, [&](const auto& each) {
    return each.second.member == &member && !IsListing(each.second.call.request->method);
  });
}

void Group::SettleRoots() {
  if (roots_ || !uses_roots_) return;
  std::set<std::optional<std::string>> wanted;
  for (const Member* member : members_) {
    if (HasCallOf(*member)) wanted.insert(member->roots);
  }
  // One that cannot give roots does not speak for those that can.
  for (const Member* member : members_) {
    if (wanted.empty() && member->roots &&
        (member->capabilities()["roots"] || member == members_.front()))
      wanted.insert(member->roots);
  }
  if (wanted.empty() || wanted.contains(std::nullopt)) return;
  if (wanted.size() == 1) roots_ = *wanted.begin();
  AnswerRoots(roots_);
}

void Group::AnswerRoots(const std::optional<std::string>& roots) {
  for (const std::string& id : std::exchange(awaiting_roots_, {})) {
    if (!roots) {
      Send(ComposeError(id, kInternalError, kNotCertain));
    } else if (*roots == Member::kNoRoots) {
      Send(ComposeError(id, kMethodNotFound, "[understudy] The client has given no roots"));
    } else {
      Send(ComposeResult(id, JsonObject().Json("roots", *roots).Build()));
    }
  }
}

size_t Group::WantedLogLevel() const {
  constexpr size_t kUsual = 1;
  size_t lowest = kLogLevels.size() - 1;
  for (const Member* member : members_)
    lowest = std::min(lowest, member->log_level.value_or(kUsual));
  return lowest;
}

void Group::FollowLogLevels() {
  if (!log_level_ || members_.empty() || link_.closing()) return;
  const size_t wanted = WantedLogLevel();
  if (std::exchange(*log_level_, wanted) != wanted)
    Ask(Method::kSetLevel, JsonObject().Text("level", kLogLevels.at(wanted)).Build());
}

void Group::OnProgressOfTask(const Frame& progress) {
  const JsonView token = progress->body["progressToken"];
  const auto task = task_tokens_.find(Switchboard::CallerOf(token));
  if (task == task_tokens_.end()) return;
  const auto member = std::ranges::find(members_, task->second.first, &Member::number);
  if (member != members_.end())
    (*member)->Tell(Splice(progress.text()).Replace(token, task->second.second).Apply());
}

void Group::OnTools(const SharedCatalog& tools) {
  tools_ = tools;
  if (!first_tools_) first_tools_ = tools;
  for (Member* member : members_) member->Tell(tools);
}

void Group::OnEnded() {
  link_.OnClosing();
  switchboard_ = {};
  for (const auto& [id, call] : std::exchange(calls_, {})) {
    const Frame& request = call.call.request;
    call.member->Answer(request->id, ComposeLostAnswer(request->id_text.text(),
                                                       plan_.settings.failures.unknown_code));
  }
}

}  // namespace understudy::hub
