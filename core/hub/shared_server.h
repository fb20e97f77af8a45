// The one session of all the clients of revision 2026-07-28, and whether they may have one.
//
// They share it only if none of its tools could set something up for another client's calls, or if
// the server leaves no choice. Otherwise they are made to fall back to a handshake.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/http/headers.h"
#include "core/hub/client_setups.h"
#include "core/hub/plan.h"
#include "core/hub/session_link.h"
#include "core/hub/switchboard.h"

namespace understudy::hub {

class SharedServer {
 public:
  // `plan` and `out` must outlive it.
  SharedServer(const Plan& plan, Outbox& out) : plan_(plan), out_(out) {}

  // Requires that it has no session.
  void Start(SessionNumber number);
  // Requires that it is serving.
  void OnPost(ExchangeId exchange, const Frame& request, const HeaderMap& headers,
              Instant arrived_at);
  void OnSlow(ExchangeId exchange, bool again);
  void OnHangUp(ExchangeId exchange);

  // Call for each step of its session, and then for each line of that step.
  void OnStep(const std::vector<understudy::Action>& actions);
  void OnNews(News news);
  void OnLine(const SharedText& line);
  void OnTools(const SharedCatalog& tools);
  // Its State will answer nothing more; and then, is gone.
  void OnEnded();
  void OnGone() { link_.reset(); }
  // What was found out about the server may no longer hold.
  void OnNewCode();

  void OnTick();
  Deadline deadline() const;

  // Null if it has no session.
  SessionLink* link() { return link_ ? &*link_ : nullptr; }
  const SessionLink* link() const { return link_ ? &*link_ : nullptr; }
  bool serving() const { return link_ && !link_->closing() && phase_ == Phase::kServing; }
  bool in_use() const { return !serving() || !callers_.empty(); }
  bool has_calls() const { return switchboard_.has_calls(); }
  // What a request gets in place of service, if anything. One that is only for those that have
  // waited ends with ForgetPassingDenial().
  std::optional<Denial> denial() const;
  void ForgetPassingDenial() { passing_denial_.reset(); }

 private:
  enum class Phase { kDiscovering, kListing, kServing, kTryingHandshake };
  // Whether the server could give each client a session of its own.
  enum class Handshake { kUnasked, kToBeTried, kRefused };

  struct Caller {
    ClientSetups::Call call;
    size_t client;
    bool streams = false;
  };
  struct Client {
    ClientSetups memory;
    Instant seen_at;
  };

  void OnOwnAnswer(const Frame& response);
  void OnHandshakeAnswered(const Frame& response);
  void TurnAway(Denial denial);
  void StopSharing(std::string obstacle);
  ClientSetups& MemoryOf(size_t client);

  const Plan& plan_;
  Outbox& out_;
  std::optional<SessionLink> link_;
  Phase phase_ = Phase::kDiscovering;
  Handshake handshake_ = Handshake::kUnasked;
  std::optional<std::string> obstacle_;
  std::optional<Denial> passing_denial_;

  SharedCatalog tools_;
  ToolHeaders tool_headers_;
  Switchboard switchboard_;
  std::map<ExchangeId, Caller> callers_;
  std::map<size_t, Client> clients_;  // By a hash of their clientInfo.
  NewsWatch news_;
};

}  // namespace understudy::hub
