// Binds the admin service to a session: requests become events, and outcomes become answers.
#pragma once

#include <map>
#include <string>

#include "shells/admin/listener.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

class Admin final : public Observer {
 public:
  // One session, or all that are served.
  struct Subject {
    std::function<v1::Status()> status;  // With its workers' vitals.
    // Returns false if it has ended. Otherwise a RolloverOutcome follows.
    std::function<bool(event::RolloverRequested)> request_rollover;
    // A log line of the upgrade follows, unless the program is replaced.
    std::function<void()> request_upgrade;
  };

  Admin(Loop& loop, ListeningSocket socket, SessionLog& log, const std::string& name,
        Subject subject);
  ~Admin() override;

  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  const ListeningSocket& socket() const { return listener_.socket(); }

 private:
  void Serve(AdminMailbox::StatusRequest request);
  void Serve(AdminMailbox::RolloverRequest request);
  void Serve(AdminMailbox::UpgradeRequest request);
  void Answer(const action::RolloverOutcome& outcome);
  void AnswerUpgrades(v1::UpgradeResponse::Outcome outcome, std::string_view reason);

  Subject subject_;
  std::string name_;
  Descriptor label_;
  Ticket last_ticket_{};
  std::map<Ticket, std::promise<v1::RolloverResponse>> awaited_;
  std::vector<std::promise<v1::UpgradeResponse>> awaited_upgrades_;
  AdminMailbox mailbox_;
  AdminListener listener_;
};

}  // namespace understudy
