// Finds each HTTP request its session, and keeps the sessions within their limits.

#pragma once

#include <list>
#include <map>
#include <memory>
#include <unordered_map>
#include <variant>

#include "shells/serve/gate.h"
#include "shells/serve/handshake_session.h"
#include "shells/serve/joint_rollovers.h"
#include "shells/serve/new_code.h"
#include "shells/serve/session_ids.h"
#include "shells/serve/shared_session.h"

namespace understudy {

struct ServePlan {
  Listener listener;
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
  struct Incoming {
    ServedRequest request;
    std::optional<Line> body;  // Of a POST.
  };
  // What becomes of it: a session has it, or it waits for an ending session's worker to go.
  struct Taken {};
  struct Waits {};
  using Routed = std::variant<Taken, Waits, HttpResponse>;

  std::optional<HttpResponse> Admit(const ServedRequest& head) override;
  void OnRequest(ExchangeId exchange, ServedRequest request) override;
  void OnSlow(ExchangeId exchange, uint64_t owner, bool again) override;
  void OnHangUp(ExchangeId exchange, uint64_t owner) override;

  void Dispatch(ExchangeId exchange, Incoming incoming);
  Routed Route(ExchangeId exchange, const Incoming& incoming);
  Routed OnDelete(const std::string& id);
  Routed OnInitialize(ExchangeId exchange, const Line& initialize);
  Routed OnModern(ExchangeId exchange, const Frame& message, const HeaderMap& headers);
  Routed OnRequestInSession(ExchangeId exchange, const Incoming& incoming);
  // Empty if another session may start now.
  std::optional<Routed> LackOfRoom() const;
  HandshakeSession& AddSession(std::string id);
  ServedSession* FindSession(uint64_t number);

  void TellAll(const NewCode::What& what);
  void OnStep(const ServedSession& session, const Event& event, const std::vector<Action>& actions);
  void OnOutcome(uint64_t session, bool is_ending, const action::RolloverOutcome& outcome);
  void PrepareCodeForNobody(const NewCode::What& last);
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
  std::map<ExchangeId, Incoming> waiting_;
  JointRollovers rollovers_;

  Phase phase_ = Phase::kReady;
  Deadline phase_ends_;
  Timer phase_timer_;
  std::list<SignalWatch> signals_;
  BeforeWaiting before_waiting_;
};

}  // namespace understudy
