// Binds the hub to sockets, sessions, signals and the clock. It decides nothing of MCP.
#pragma once

#include <deque>
#include <functional>
#include <list>
#include <map>
#include <memory>

#include "core/hub/hub.h"
#include "proto/status.pb.h"
#include "shells/serve/gate.h"
#include "shells/serve/http_server.h"
#include "shells/serve/new_code.h"
#include "shells/serve/served_session.h"
#include "shells/serve/session_ids.h"
#include "shells/share/window_server.h"

namespace understudy {

struct ServePlan {
  // A hub of windows has the second in place of the first.
  Listener listener;
  std::optional<ListeningSocket> windows;
  Gate gate;
  std::optional<std::string> session_key;
  size_t max_sessions;
  Timeout session_timeout;

  std::string build;
  std::function<std::unique_ptr<Observer>(const Settings&)> make_recorder;
  std::function<std::string()> metrics;
};

class Gateway final : private HttpServer::Handler {
 public:
  // What it is given by reference must outlive it.
  Gateway(Loop& loop, LogSink& log, SessionLog& session_log, Commons::Server server,
          ServePlan plan);

  NewCode& code() { return code_; }
  // It sees the steps of every session, and one RolloverOutcome for all.
  void SetObserver(Observer& observer) { observer_ = &observer; }
  // Until it has drained.
  void Run() { loop_.Run(); }

  v1::Status Status(bool with_vitals) const;
  void RequestRollover(event::RolloverRequested request);
  // A hub of windows ends when that loses nothing, and they start the next.
  void RequestUpgrade();

 private:
  Admission Admit(const ServedRequest& head, bool is_crowded) override;
  void OnRefused(int status, std::string_view why) override;
  ByteCount retained() const override { return hub_.retained(); }
  void OnRequest(ExchangeId exchange, ServedRequest request) override;
  void OnSlow(ExchangeId exchange, bool again) override;
  void OnHangUp(ExchangeId exchange) override;

  void OnStep(const ServedSession& session, const Event& event, const std::vector<Action>& actions);
  void Post(hub::SessionNumber session, NewCode::What what);
  // An action may lead to more, which wait their turn.
  void Perform(hub::Actions actions);
  void Perform(hub::Action& action);
  void AdvanceUpgrade();
  void Report(Occurrence occurrence, const std::string& message);
  void Flush();

  Loop& loop_;
  LogSink& log_;
  SessionLog& session_log_;
  ServePlan plan_;
  const Settings& settings_;
  SessionIds ids_;
  hub::Hub hub_;
  std::optional<HttpServer> http_;
  std::optional<WindowServer> windows_;
  NewCode code_;
  Commons commons_;
  Observer* observer_ = nullptr;

  std::map<hub::SessionNumber, std::unique_ptr<ServedSession>> sessions_;
  std::vector<hub::SessionNumber> ended_;
  v1::Status counts_of_ended_;
  std::deque<hub::Action> to_perform_;
  bool performing_ = false;
  Deadline finish_by_;

  bool wants_upgrade_ = false;
  Deadline answer_upgrade_by_;
  Timer upgrade_timer_;  // It only wakes the loop.
  Timer timer_;
  std::list<SignalWatch> signals_;
  BeforeWaiting before_waiting_;
};

}  // namespace understudy
