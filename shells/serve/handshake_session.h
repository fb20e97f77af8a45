// A session that one client has opened with a handshake, or that is taken up from its id.

#pragma once

#include <vector>

#include "core/http/streams.h"
#include "shells/serve/served_session.h"

namespace understudy {

class HandshakeSession final : public ServedSession {
 public:
  HandshakeSession(const Commons& commons, Settings settings, uint64_t number, std::string id,
                   Timeout timeout);

  // One of these two comes first. `opening` is the params of initialize.
  void Open(ExchangeId exchange, Line initialize);
  void TakeUp(const std::string& opening);

  // `line` is a frame or a batch of them.
  void OnPost(ExchangeId exchange, Line line);
  void OnGet(ExchangeId exchange, const std::string& last_event_id);

  const std::string& id() const { return id_; }
  // It could be opened, but its server keeps state that its id does not carry.
  bool was_refused() const { return was_refused_; }

  void OnSlow(ExchangeId exchange, bool again) override;
  void OnHangUp(ExchangeId exchange) override;
  bool has_calls() const override { return streams_.has_calls() || !held_.empty(); }

  void Send(const SharedText& line) override;
  void Flush() override;
  void Finish() override;

 private:
  struct Held {
    ExchangeId exchange;
    std::optional<Line> post;
    std::string last_event_id;
  };
  enum class Phase { kOpening, kReopening, kListing, kLive };

  void OnOpened(const Frame& response);
  void JudgeTakeUp();
  void Hold(Held held);
  void RefuseHeld(const Denial& denial);
  void Deliver();

  const std::string id_;

  Streams streams_;
  Phase phase_ = Phase::kOpening;
  std::optional<ExchangeId> opener_;
  std::vector<Held> held_;  // Until it is taken up.
  bool takes_empty_events_ = false;
  bool was_refused_ = false;
  Timer patience_;
};

}  // namespace understudy
