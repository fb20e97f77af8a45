// Binds the admin service to a session: requests become events, and outcomes become answers.
#pragma once

#include <map>
#include <string>

#include "shells/admin/listener.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

class Admin final : public Observer {
 public:
  Admin(Loop& loop, ListeningSocket socket, Supervisor& supervisor, SessionLog& log,
        std::function<v1::Status()> status);
  ~Admin() override;

  void OnStep(const Event& event, const std::vector<Action>& actions) override;

 private:
  void Serve(AdminMailbox::StatusRequest request);
  void Serve(AdminMailbox::RolloverRequest request);
  void Answer(const action::RolloverOutcome& outcome);

  Supervisor& supervisor_;
  std::function<v1::Status()> status_;
  std::string name_;
  Descriptor label_;
  Ticket last_ticket_{};
  std::map<Ticket, std::promise<v1::RolloverResponse>> awaited_;
  AdminMailbox mailbox_;
  AdminListener listener_;
};

}  // namespace understudy
