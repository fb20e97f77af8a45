// An operator's rollover of many sessions has one outcome: the worst of theirs.

#pragma once

#include <map>
#include <optional>
#include <set>
#include <vector>

#include "core/action.h"
#include "core/hub/outbox.h"

namespace understudy::hub {

class JointRollovers {
 public:
  using Outcome = action::RolloverOutcome;

  void Begin(Ticket ticket, std::set<SessionNumber> sessions);
  // Returns the joint outcome, once it is known. That of a session which `is_ending` counts only if
  // there is no other.
  std::optional<Outcome> OnOutcome(SessionNumber session, bool is_ending, const Outcome& outcome);
  std::vector<Ticket> Awaiting(SessionNumber session) const;

 private:
  struct Pending {
    std::set<SessionNumber> awaited;
    Outcome worst{};
    int gravity = -1;
  };

  std::map<Ticket, Pending> pending_;
};

}  // namespace understudy::hub
