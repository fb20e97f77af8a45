// Many clients in front of many sessions: finds each HTTP request its session, keeps the sessions
// within their limits, and drains them.
//
// Like Step it does no I/O, and decides everything. Each method takes one event, and returns what
// the shell must do. The shell does that in order, behind whatever it has yet to do.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/http/admission.h"
#include "core/hub/handshake_session.h"
#include "core/hub/joint_rollovers.h"
#include "core/hub/outbox.h"
#include "core/hub/plan.h"
#include "core/hub/shared_server.h"
#include "core/hub/sharing.h"
#include "core/hub/turn_queue.h"

namespace understudy::hub {

using Actions = std::vector<Action>;

class Hub {
 public:
  // `ids` must outlive it.
  Hub(Plan plan, IdSource& ids) : plan_(std::move(plan)), ids_(ids) {}
  Hub(const Hub&) = delete;

  Actions OnRequest(Instant now, ExchangeId exchange, ServedRequest request);
  // Its response has not begun within a quarter of a second; and then `again` at each keep-alive.
  Actions OnSlow(Instant now, ExchangeId exchange, bool again);
  Actions OnHangUp(Instant now, ExchangeId exchange);
  // The shell has turned a request away by itself.
  Actions OnRefused(Instant now, int status, std::string_view why);

  Actions OnWindowOpened(Instant now, ExchangeId window);
  Actions OnWindowLine(Instant now, ExchangeId window, const Line& line);
  Actions OnWindowClosed(Instant now, ExchangeId window);

  Actions OnSessionActed(Instant now, SessionNumber session,
                         const std::vector<understudy::Action>& actions);
  Actions OnSessionTools(Instant now, SessionNumber session, const SharedCatalog& tools);
  // A check has failed in it. Its Exit follows once its workers have gone.
  Actions OnSessionBroken(Instant now, SessionNumber session);

  // A FileChanged or a ChannelChanged, for every session.
  Actions OnNewCode(Instant now, const Event::What& change);
  Actions OnRolloverRequested(Instant now, event::RolloverRequested request);
  Actions OnCodePrepared(Instant now, const Event::What& outcome);

  Actions OnSignal(Instant now, Signal signal);
  Actions OnTick(Instant now);
  Deadline deadline() const;

  bool draining() const { return phase_ != Phase::kReady; }
  // The server could not be started when it was last tried.
  bool failing() const { return failed_at_.has_value(); }
  // Whether a balancer should send clients here. Only a client makes us try a failing server again,
  // so that is held against us only for a while.
  bool IsReady(Instant now) const;
  size_t sessions() const { return sessions_.size() + (shared_.link() != nullptr ? 1 : 0); }
  size_t windows() const { return sharing_.windows(); }
  // What it holds for clients that are not connected.
  ByteCount retained() const { return retained_; }
  const Refusals& refusals() const { return refusals_; }
  // That nothing is left of what is over.
  void CheckInvariants() const;

 private:
  enum class Phase { kReady, kUnready, kFinishingCalls, kClosingSessions, kFinished };

  struct Incoming {
    ServedRequest request;
    std::optional<Line> body;  // Of a POST.
    Instant arrived_at;
  };
  // What becomes of it: it is dealt with, waits for a session to start or to end, or is refused.
  struct Taken {};
  struct Waits {};
  using Routed = std::variant<Taken, Waits, Denial>;

  struct Entry {
    HandshakeSession session;
    // As last entered in `deadlines_` and `retained_`.
    Deadline deadline = {};
    ByteCount bytes = {};
  };

  void Dispatch(ExchangeId exchange, Incoming incoming);
  void DispatchWaiting();
  Routed Route(ExchangeId exchange, Incoming& incoming);
  Routed OnDelete(ExchangeId exchange, const std::string& id);
  Routed OnInitialize(ExchangeId exchange, Incoming& incoming);
  Routed OnModern(ExchangeId exchange, const Frame& message, const Incoming& incoming);
  Routed OnRequestInSession(ExchangeId exchange, Incoming& incoming);
  // Empty if another session may start now.
  std::optional<Routed> MakeRoom(Instant arrived_at);
  HandshakeSession& AddSession(std::string id);
  HandshakeSession* FindSession(SessionNumber number);
  HandshakeSession* FindSession(const std::string& id);
  bool IsShared(SessionNumber number) const;
  std::vector<SessionLink*> Links();
  // Of the sessions that have workers.
  std::vector<SessionLink*> Supervised() {
    return plan_.settings.share ? sharing_.Links() : Links();
  }
  std::optional<std::string> OpeningIn(const std::string& id);
  void Revoke(const std::string& id);
  void OnStep(SessionNumber session, const std::vector<understudy::Action>& actions);
  void OnTools(SessionNumber session, const SharedCatalog& tools);
  void OnLetter(const Letter& letter);
  void OnLog(SessionNumber session, const action::Log& log);
  void OnOutcome(SessionNumber session, const action::RolloverOutcome& outcome);
  void OnExit(SessionNumber session);
  void Refuse(int status, std::string_view why);
  // After anything that may have changed the session's deadline, or what it holds.
  void Settle(SessionNumber number, bool was_used = false);
  void TrimKeptEvents();
  void AdvanceDrain();
  Actions EndTurn();

  const Plan plan_;
  IdSource& ids_;
  Outbox out_;

  std::map<SessionNumber, Entry> sessions_;
  std::unordered_map<std::string, SessionNumber> by_id_;
  std::set<std::pair<Instant, SessionNumber>> deadlines_;
  SharedServer shared_{plan_, out_};
  SessionNumber last_session_{};
  Sharing sharing_{plan_, out_, last_session_};
  ByteCount retained_;

  std::map<ExchangeId, Incoming> waiting_;
  size_t wanting_room_ = 0;  // Of those.
  Deadline next_look_for_room_;
  std::set<size_t> revoked_;  // Hashes of ids. Only this process knows of them.
  std::deque<size_t> revocations_;

  TurnQueue turns_{out_};
  JointRollovers rollovers_;
  Refusals refusals_;
  std::optional<Instant> failed_at_;
  Phase phase_ = Phase::kReady;
  Deadline phase_ends_;
  Deadline quits_at_;
};

}  // namespace understudy::hub
