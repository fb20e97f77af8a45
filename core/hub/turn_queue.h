// Gives the sessions their turns to write, in the order in which they ask, and tells each once
// another has written.

#pragma once

#include <deque>
#include <optional>
#include <set>

#include "core/hub/outbox.h"

namespace understudy::hub {

class TurnQueue {
 public:
  // `out` must outlive it.
  explicit TurnQueue(Outbox& out) : out_(out) {}

  // For a session that has workers of its own, before its other steps.
  void OnStarted(SessionNumber session);
  void OnActed(SessionNumber session, const understudy::Action& action);
  void OnEnded(SessionNumber session);

 private:
  void Want(SessionNumber session, bool wanted);
  void Grant(SessionNumber session);

  Outbox& out_;
  std::deque<SessionNumber> queue_;  // The first holds the turn.
  std::set<SessionNumber> writers_;
  std::set<SessionNumber> uninformed_;
  bool has_warned_ = false;
};

}  // namespace understudy::hub
