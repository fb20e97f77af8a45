// One simulated worker that is a session with a remote server: a real link, the network, and the
// HTTP front of a server.

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/link/link.h"
#include "shells/testing/sim/world/server.h"
#include "shells/testing/sim/world/witness.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

// Must outlive the world's chores.
class Site : private Server::Host {
 public:
  Site(World& world, Witness& witness, WorkerId id, Generation generation);

  void Perform(const Action& action);
  bool is_at_rest() const { return link_.gone() || (link_.is_at_rest() && unread_.empty()); }
  // Its connections end, and the link goes on from what was stored.
  void HandOver();

 private:
  using News = decltype(link::Input::what);

  // It outlives a connection that is cut, if it can be resumed.
  struct Response {
    uint64_t attempt = 0;
    std::optional<Frame> request = {};  // Empty for the stream of a GET.
    bool is_connected = false;
    bool has_head = false;
    bool is_complete = false;
    std::vector<std::string> unsent = {};
  };

  void Print(std::string line) override;
  void Answering(const RequestId& id, const std::function<void()>& print) override;
  void Crash() override;
  void Complain(std::string) override {}
  void Later(Duration delay, std::function<void()> chore) override;
  void Freeze(Duration time) override;
  bool WasActivated() override { return witness_.WasActivated(id_); }
  void Store(uint64_t) override {}

  // Passes on what the link has to say, to the network and to the engine.
  void Drain();
  void Tell(ExchangeId id, News news);
  void Arrive(ExchangeId id, uint64_t attempt, const link::Request& request);
  std::optional<News> Refusal(const link::Request& request, const std::optional<Frame>& message);
  void Accept(ExchangeId id, const Frame& message);
  void HangUp(ExchangeId id);
  void Flush(ExchangeId id);
  void Cut(ExchangeId id);
  std::optional<ExchangeId> ResponseTo(const RequestId& id) const;

  World& world_;
  Witness& witness_;
  WorkerId id_;
  link::Link link_;
  Server server_;

  bool has_sessions_ = world_.random().Percent(70);
  bool has_stream_ = world_.random().Percent(70);
  bool resumes_ = world_.random().Percent(50);
  int status_if_forgotten_ = world_.random().OneOf({404, 400, 401, 409, 200});

  bool has_forgotten_ = false;
  uint64_t crashes_ = 0;
  Instant frozen_until_{};
  uint64_t attempts_ = 0;
  uint64_t events_ = 0;
  std::map<ExchangeId, Response> responses_;
  std::optional<ExchangeId> carrier_;  // Of what the server prints just now.
  std::vector<std::string> homeless_;  // Printed while no response was open.

  bool is_spawned_ = false;
  bool is_paused_ = false;
  std::deque<std::pair<ExchangeId, News>> unread_;
  Deadline tick_at_;
};

}  // namespace understudy::sim
