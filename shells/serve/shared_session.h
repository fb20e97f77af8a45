// The one session of all the clients of revision 2026-07-28. It first looks at the server, and
// turns them away if that does not speak the revision, or keeps state for a session.

#pragma once

#include <map>
#include <vector>

#include "core/http/switchboard.h"
#include "shells/serve/served_session.h"

namespace understudy {

class SharedSession final : public ServedSession {
 public:
  SharedSession(const Commons& commons, Settings settings, uint64_t number, Timeout timeout);

  void Open();
  void OnPost(ExchangeId exchange, const Frame& request, HeaderMap headers);
  // Why the server's clients must each open a session of their own, if that has turned out so.
  const std::optional<std::string>& obstacle() const { return obstacle_; }

  void OnSlow(ExchangeId exchange, bool again) override;
  void OnHangUp(ExchangeId exchange) override;
  bool has_calls() const override { return switchboard_.calls() > 0 || !held_.empty(); }

  void Send(const SharedText& line) override;
  void Flush() override;
  void Finish() override;

 private:
  struct Held {
    Frame request;
    HeaderMap headers;
  };

  void OnOwnAnswer(const Frame& response);
  void ReviewTools();
  void TurnAway(const Denial& denial);
  void Connect(ExchangeId exchange, const Held& held);

  Switchboard switchboard_;
  ToolHeaders tool_headers_;
  bool is_modern_ = false;
  SharedCatalog reviewed_;
  std::optional<std::string> obstacle_;
  std::map<ExchangeId, Held> held_;
  std::map<ExchangeId, bool> streaming_;  // Of each caller.
  Timer patience_;
};

// It makes a client fall back to a handshake, since it is no error of revision 2026-07-28.
Denial NeedsHandshake(const std::string& obstacle);

}  // namespace understudy
