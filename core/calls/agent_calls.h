// Calls of understudy_status and understudy_reload, which understudy answers itself.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include "core/action.h"
#include "core/base/check.h"
#include "core/calls/call.h"
#include "core/mcp/catalog.h"

namespace understudy {

struct AgentCall {
  struct Reload {
    Ticket ticket;
    SharedCatalog tools_before;
    std::optional<action::RolloverOutcome> outcome;
  };

  Call call;
  std::optional<Reload> reload;  // Empty for a status.
};

// The tickets of these calls are the upper half of all tickets; the shells have the lower.
inline constexpr uint64_t kFirstAgentTicket = uint64_t{1} << 63U;

class AgentCalls {
 public:
  bool full() const { return waiting_.size() == kMaxWaiting; }
  void Add(AgentCall call) {
    UNDERSTUDY_CHECK(!full());
    waiting_.push_back(std::move(call));
  }

  void OnOutcome(const action::RolloverOutcome& outcome) {
    for (AgentCall& call : waiting_) {
      if (call.reload && call.reload->ticket == outcome.ticket) call.reload->outcome = outcome;
    }
  }

  template <typename Predicate>
  std::vector<AgentCall> TakeIf(const Predicate& predicate) {
    std::vector<AgentCall> taken;
    std::erase_if(waiting_, [&](const AgentCall& call) {
      if (!predicate(call)) return false;
      taken.push_back(call);
      return true;
    });
    return taken;
  }

  bool Has(const RequestId& id) const {
    return std::ranges::any_of(waiting_,
                               [&](const AgentCall& each) { return each.call.request->id == id; });
  }
  const std::vector<AgentCall>& waiting() const { return waiting_; }
  // `visit` may change a call's notes on its progress, and nothing else.
  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (AgentCall& each : waiting_) visit(each.call);
  }

 private:
  static constexpr size_t kMaxWaiting = 32;

  std::vector<AgentCall> waiting_;
};

}  // namespace understudy
