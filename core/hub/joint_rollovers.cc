#include "core/hub/joint_rollovers.h"

namespace understudy::hub {
namespace {

int GravityOf(action::RolloverOutcome::Verdict verdict) {
  using Verdict = action::RolloverOutcome::Verdict;
  if (verdict == Verdict::kActivated) return 1;
  return verdict == Verdict::kDeferred ? 2 : 3;
}

}  // namespace

void JointRollovers::Begin(Ticket ticket, std::set<SessionNumber> sessions) {
  pending_[ticket].awaited = std::move(sessions);
}

std::optional<JointRollovers::Outcome> JointRollovers::OnOutcome(SessionNumber session,
                                                                 bool is_ending,
                                                                 const Outcome& outcome) {
  Pending& pending = pending_.at(outcome.ticket);
  if (const int gravity = is_ending ? 0 : GravityOf(outcome.verdict); gravity > pending.gravity) {
    pending.gravity = gravity;
    pending.worst = outcome;
  }
  pending.awaited.erase(session);
  if (!pending.awaited.empty()) return std::nullopt;
  return pending_.extract(outcome.ticket).mapped().worst;
}

std::vector<Ticket> JointRollovers::Awaiting(SessionNumber session) const {
  std::vector<Ticket> tickets;
  for (const auto& [ticket, pending] : pending_) {
    if (pending.awaited.contains(session)) tickets.push_back(ticket);
  }
  return tickets;
}

}  // namespace understudy::hub
