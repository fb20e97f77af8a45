// Binds the admin service to a session: requests become events, and actions become history.
#pragma once

#include <map>
#include <string>

#include "shells/admin/listener.h"
#include "shells/supervisor/supervisor.h"

namespace understudy {

class Admin final : public Observer {
 public:
  Admin(Loop& loop, ListeningSocket socket, Supervisor& supervisor, const LogSink& log,
        std::string name);
  ~Admin() override;

  void OnStep(const Event& event, const std::vector<Action>& actions) override;
  void OnCommandOutput(std::string_view lines) override;

 private:
  void Serve(AdminMailbox::StatusRequest request);
  void Serve(AdminMailbox::RolloverRequest request);
  void Answer(const action::RolloverOutcome& outcome);

  Loop& loop_;
  Supervisor& supervisor_;
  const LogSink& log_;
  std::string name_;
  Descriptor label_;
  Ticket last_ticket_{};
  std::map<Ticket, std::promise<v1::RolloverResponse>> awaited_;
  AdminMailbox mailbox_;
  AdminListener listener_;
};

}  // namespace understudy
