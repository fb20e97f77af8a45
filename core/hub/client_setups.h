// What one client of a shared worker may have set up there, and what it has yet to be told.
//
// The worker's State takes all of them for one client, so the hub tells each by the same rules.
#pragma once

#include <optional>
#include <vector>

#include "core/action.h"
#include "core/calls/failure.h"
#include "core/mcp/catalog.h"
#include "core/restore/loss_guard.h"
#include "core/restore/setups.h"

namespace understudy::hub {

// What a step of a shared worker's State means for its clients.
struct News {
  bool restarted = false;
  bool asked = false;    // By a save, or by an operator.
  bool crashed = false;  // Or else the worker was stopped in order.
  bool state_lost = false;
};

class NewsWatch {
 public:
  std::optional<News> OnStep(const std::vector<understudy::Action>& actions,
                             const Settings& settings);

 private:
  bool has_served_ = false;
  News next_;
};

class ClientSetups {
 public:
  struct Call {
    Frame request;
    Arrival arrival;
    Instant arrived_at;
  };

  // The refusal, if it must not run.
  std::optional<Failure> Admit(const Call& call, const Catalog& tools, const Settings& settings,
                               Instant now);
  // Returns `response`, with the news of a restart if that is due and fits.
  SharedText OnAnswered(const Call& call, const Frame& response, const Catalog& tools,
                        const Settings& settings, Instant now);

  void OnNews(News news, const Settings& settings);
  // Its session was taken up from another replica, and nothing tells what it had called.
  void OnResumed(const Catalog& tools, const Settings& settings);

 private:
  Setups setups_;
  LossGuard guard_;
  bool has_called_ = false;
  bool owes_notice_ = false;
};

}  // namespace understudy::hub
