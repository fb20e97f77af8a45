// A session that one client has opened with a handshake, or that is taken up from its id.
#pragma once

#include <optional>
#include <set>
#include <string>

#include "core/hub/plan.h"
#include "core/hub/session_link.h"
#include "core/hub/streams.h"
#include "core/mcp/catalog.h"

namespace understudy::hub {

class HandshakeSession {
 public:
  // `plan` and `out` must outlive it.
  HandshakeSession(const Plan& plan, Outbox& out, SessionNumber number, std::string id,
                   std::string incarnation);

  // One of these two comes first. `opening` is the params of initialize.
  void Open(ExchangeId exchange, Line initialize, bool can_be_taken_up);
  void TakeUp(const std::string& opening);
  // Its client has only just opened it, at another replica, so there is nothing to have lost.
  void OnFoundNew();

  // Requires that it is live. `line` is a frame or a batch of them.
  void OnPost(ExchangeId exchange, Line line);
  void OnHangUp(ExchangeId exchange);

  void OnLine(const SharedText& line);
  void OnTools(const SharedCatalog& tools);
  // Its State will answer nothing more.
  void OnEnded();

  void OnTick();
  Deadline deadline() const;

  SessionLink& link() { return link_; }
  const SessionLink& link() const { return link_; }
  Streams& streams() { return streams_; }
  const Streams& streams() const { return streams_; }
  const std::string& id() const { return id_; }
  bool live() const { return phase_ == Phase::kLive; }
  // A call that waits for the answer of a client that has gone would never end.
  bool in_use() const {
    return !live() || streams_.has_connections() || (streams_.has_calls() && questions_.empty());
  }
  bool has_been_asked() const { return has_been_asked_; }
  // Why it will never be live, if so.
  const std::optional<Denial>& refusal() const { return refusal_; }

 private:
  enum class Phase { kOpening, kReopening, kListing, kLive };

  void OnOpened(const Frame& response);
  void Refuse(Denial denial);

  const Plan& plan_;
  Outbox& out_;
  SessionLink link_;
  const std::string id_;
  Streams streams_;
  Phase phase_ = Phase::kOpening;
  std::optional<ExchangeId> opener_;
  std::optional<Denial> refusal_;
  std::set<RequestId> questions_;  // The callbacks that its client has yet to answer.
  bool has_been_asked_ = false;
  bool was_taken_up_ = false;
  bool is_new_ = false;
  // A balancer may send all that follows its opening to another replica.
  bool may_have_moved_on_ = false;
};

}  // namespace understudy::hub
