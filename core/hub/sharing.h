// --share: puts each client in a group, so that as few workers run as is right.
//
// Clients share unless the server would answer them differently: if it asks for roots and theirs
// differ, or if a confined trial copy shows that their capabilities get other tools. Clients of
// revision 2026-07-28 can join any group. So a handshake replaces a group that was opened without.
//
// To the rest of the hub, each member looks like a session with a worker of its own.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/hub/group.h"

namespace understudy::hub {

class Sharing {
 public:
  // All three must outlive it. It numbers its groups and windows as sessions.
  Sharing(const Plan& plan, Outbox& out, SessionNumber& last_session)
      : plan_(plan), out_(out), last_session_(last_session) {}

  // Returns whether `action` was for a member, and so is not for the shell.
  bool Intercept(const Action& action);
  std::vector<Letter> TakeMail() { return std::exchange(mail_, {}); }
  bool has_mail() const { return !mail_.empty(); }

  void OnWindowOpened(ExchangeId window);
  void OnWindowLine(ExchangeId window, const Line& line);
  void OnWindowClosed(ExchangeId window);

  bool IsGroup(SessionNumber number) const { return groups_.contains(number); }
  void OnStep(SessionNumber group, const std::vector<understudy::Action>& actions);
  void OnTools(SessionNumber group, const SharedCatalog& tools);
  // Its State will answer nothing more.
  void OnEnded(SessionNumber group);

  // What was found out about the server may no longer hold.
  void OnNewCode();
  // Ends the windows, and then each group as it falls empty.
  void Drain();
  void OnTick() { Advance(); }
  Deadline deadline() const { return deadline_; }

  // Of its groups, trials included.
  std::vector<SessionLink*> Links();
  size_t windows() const { return windows_.size(); }
  bool empty() const { return groups_.empty() && members_.empty(); }
  bool has_calls() const;

 private:
  // What a trial copy has shown to a client with certain capabilities.
  struct Finding {
    SessionNumber trial;
    Instant latest;  // With no verdict by then, they share.
    SharedCatalog tools = {};
    bool uses_roots = false;
  };
  enum class Fit { kYes, kNo, kNotYetKnown };

  void OnLine(Member& member, const Line& line);
  void OnFrame(Member& member, const Frame& frame);
  void OnNotification(Member& member, const Frame& notification);
  void Remove(Member& member);

  // After anything but a plain request or answer.
  void Advance();
  void Pump(Member& member);
  void Place(Member& member);
  Fit FitOf(const Group& group, const Member& member);
  // Returns whether its calls may go to its group. It may have left that.
  bool HasAgreedRoots(Member& member);
  void Disband(Group& group, std::string cause);
  void EndTrial(Group& trial);
  Group& Start(const Member& founder, bool is_trial);

  const Plan& plan_;
  Outbox& out_;
  SessionNumber& last_session_;
  std::map<SessionNumber, Member> members_;
  std::map<ExchangeId, SessionNumber> windows_;
  std::set<SessionNumber> leaving_;
  std::map<SessionNumber, Group> groups_;
  std::map<std::string, Finding> findings_;
  std::optional<Frame> refusal_;  // The server's, of a handshake.
  std::vector<Letter> mail_;
  Deadline deadline_;
  bool draining_ = false;
};

}  // namespace understudy::hub
