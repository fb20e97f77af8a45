// Finds each HTTP request its session, and keeps the sessions within their limits.

#pragma once

#include <list>
#include <map>
#include <memory>
#include <unordered_map>

#include "shells/serve/gate.h"
#include "shells/serve/handshake_session.h"
#include "shells/serve/new_code.h"
#include "shells/serve/session_ids.h"
#include "shells/serve/shared_session.h"

namespace understudy {

struct ServePlan {
  Listener listener;
  Gate gate;
  std::optional<std::string> session_key;
  size_t max_sessions;
  Duration session_timeout;
  std::string build;
  std::function<std::unique_ptr<Observer>()> make_recorder;
  std::function<std::string()> metrics;
};

class Gateway final : private HttpServer::Handler, private Observer {
 public:
  // What it is given by reference must outlive it.
  struct Server {
    const Settings& settings;
    const Program& program;
    const Secrets& secrets;
    const SnapshotFiles& snapshots;
    const Reaper& reaper;
  };

  Gateway(Loop& loop, LogSink& log, SessionLog& session_log, Server server, ServePlan plan);

  NewCode& code() { return code_; }
  // It sees the steps of every session, and one RolloverOutcome for all.
  void SetObserver(Observer& observer) { observer_ = &observer; }
  // Until it has drained.
  void Run() { loop_.Run(); }

  v1::Status Status(bool with_vitals) const;
  void RequestRollover(event::RolloverRequested request);

 private:
  enum class Phase { kReady, kUnready, kFinishingCalls, kClosingSessions };
  struct PendingRollover {
    size_t awaited;
    action::RolloverOutcome worst;
  };

  std::optional<HttpResponse> Admit(const ServedRequest& head) override;
  void OnRequest(ExchangeId exchange, ServedRequest request) override;
  void OnSlow(ExchangeId exchange, uint64_t owner, bool again) override;
  void OnHangUp(ExchangeId exchange, uint64_t owner) override;
  void OnStep(const Event& event, const std::vector<Action>& actions) override;

  // Each returns the response, unless it has given the exchange to a session.
  std::optional<HttpResponse> Route(ExchangeId exchange, ServedRequest& request);
  std::optional<HttpResponse> OnPost(ExchangeId exchange, ServedRequest& request);
  std::optional<HttpResponse> OnModern(ExchangeId exchange, const Frame& message,
                                       ServedRequest& request);
  std::variant<HandshakeSession*, HttpResponse> SessionOf(const ServedRequest& request);
  std::optional<HttpResponse> RefusalOfNewSession() const;
  HandshakeSession& AddSession(std::string id);
  ServedSession* FindSession(uint64_t number);

  void TellAll(const NewCode::What& what);
  void OnOutcome(const action::RolloverOutcome& outcome);
  void OnSignal(Signal signal);
  void Flush();
  void RemoveEnded();
  void AdvanceDrain();

  Loop& loop_;
  LogSink& log_;
  ServePlan plan_;
  const Settings& settings_;
  SessionIds ids_;
  HttpServer http_;
  NewCode code_;
  Decoder from_client_{Decoder::Source::kClient};
  Decoder to_client_{Decoder::Source::kWorker};
  Commons commons_;
  Observer* observer_ = nullptr;

  std::map<uint64_t, std::unique_ptr<ServedSession>> sessions_;
  std::unordered_map<std::string, HandshakeSession*> by_id_;
  SharedSession* shared_ = nullptr;
  std::optional<std::string> obstacle_to_sharing_;  // Until the code changes.
  std::vector<uint64_t> ended_;
  uint64_t last_session_ = 0;
  v1::Status counts_of_ended_;
  std::map<Ticket, PendingRollover> rollovers_;

  Phase phase_ = Phase::kReady;
  Deadline phase_ends_;
  Timer phase_timer_;
  std::list<SignalWatch> signals_;
  BeforeWaiting before_waiting_;
};

}  // namespace understudy
