// A call of understudy_status or understudy_reload, which understudy answers itself.
#pragma once

#include <optional>

#include "core/action.h"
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

}  // namespace understudy
