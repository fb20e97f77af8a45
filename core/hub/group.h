// The members that share one State. To that they are one client, which opens once.
//
// It keeps their ids, progress tokens, cancellations, tasks, subscriptions and log levels apart.
// What the server says without naming a request goes to the one member that has a call running.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/hub/member.h"
#include "core/hub/plan.h"
#include "core/hub/session_link.h"
#include "core/hub/switchboard.h"

namespace understudy::hub {

class Group {
 public:
  // It opens as `founder` has, with a handshake or without. `plan` and `out` must outlive it.
  Group(const Plan& plan, Outbox& out, SessionNumber number, const Member& founder, bool is_trial);
  Group(const Group&) = delete;

  void Join(Member& member);
  // Its calls are still answered, unless it is also forgotten.
  void Leave(Member& member);
  void Forget(const Member& member);

  // These require that it is ready.
  void OnRequest(Member& member, const Frame& request);
  void Send(const SharedText& line) { link_.Send(line); }
  void OnCancelled(Member& member, const RequestId& id);

  void OnStep(const std::vector<understudy::Action>& actions);
  void OnTools(const SharedCatalog& tools);
  // Its State will answer nothing more.
  void OnEnded();

  // Once the server has asked, they are those of the members that have a call open, if these agree;
  // or with no call, of the first that can give any.
  void SettleRoots();
  // They have changed, and the server is to ask again.
  void ForgetRoots() { roots_.reset(); }
  bool HasCallOf(const Member& member) const;

  SessionLink& link() { return link_; }
  bool is_trial() const { return is_trial_; }
  const std::vector<Member*>& members() const { return members_; }
  bool has_calls() const { return switchboard_.has_calls(); }
  // Its initialize, and the answer.
  const std::optional<Frame>& opening() const { return opening_; }
  const std::optional<Frame>& opened() const { return opened_; }
  bool ready() const { return !opening_ || (opened_ && (*opened_)->kind == FrameKind::kResult); }
  bool uses_roots() const { return uses_roots_; }
  const std::optional<std::string>& roots() const { return roots_; }
  const SharedCatalog& tools() const { return tools_; }
  const SharedCatalog& first_tools() const { return first_tools_; }

 private:
  struct Call {
    Member* member;
    ClientSetups::Call call;
    bool is_running = false;  // A worker has been sent it.
  };

  // Returns our own answer, if the server is not to be asked.
  std::optional<SharedText> AnswerHere(Member& member, const Frame& request);
  Frame ForServer(Member& member, const Frame& request);
  void Abandon(std::map<ExchangeId, Call>::iterator call);
  void OnLine(const SharedText& line);
  void OnAnswer(ExchangeId id, const Call& call, const Frame& response);
  void OnCallback(const Frame& request);
  void OnNotification(const Frame& notification);
  // Null unless it is certain.
  Member* MemberBehind(const Frame& frame);
  void AnswerRoots(const std::optional<std::string>& roots);
  // The most verbose that any member wants.
  size_t WantedLogLevel() const;
  void FollowLogLevels();
  void OnProgressOfTask(const Frame& progress);
  Member* OwnerOfTask(const std::string& task) const;
  bool IsSubscribed(const std::string& uri) const;
  void Ask(Method method, std::string_view params);
  void Subscribe(Method method, const std::vector<std::string>& uris);
  const Catalog& catalog() const { return tools_ ? *tools_ : no_tools_; }

  const Plan& plan_;
  Outbox& out_;
  SessionLink link_;
  const bool is_trial_;
  const std::optional<Frame> opening_;
  std::optional<Frame> opened_;
  SharedCatalog tools_;
  SharedCatalog first_tools_;
  const Catalog no_tools_;
  NewsWatch news_;

  std::vector<Member*> members_;
  Switchboard switchboard_;
  std::map<ExchangeId, Call> calls_;
  uint64_t last_id_ = 0;
  // Until when each member's cancelled calls may still be running.
  std::map<SessionNumber, Instant> abandoned_;
  // Whose each call that has begun a task was, and its progress token.
  std::map<ExchangeId, std::pair<SessionNumber, std::string>> task_tokens_;
  std::optional<size_t> log_level_;  // As the server was last told.

  bool uses_roots_ = false;
  std::optional<std::string> roots_;
  std::vector<std::string> awaiting_roots_;  // The ids of the server's requests.
};

}  // namespace understudy::hub
