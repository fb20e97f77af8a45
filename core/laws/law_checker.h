// Checks a session against the laws, from its settings, events and actions alone. It serves the
// simulator, recorded traces and fuzzers alike.
//
// Whatever the peers do, it objects only to what the core did. Where the bytes leave room for
// doubt, as when a batch repeats an id, it gives the core the benefit. Its memory grows with what
// is open, not with the length of the session.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/action.h"
#include "core/event.h"
#include "core/laws/bookkeeper.h"
#include "core/laws/violation.h"
#include "core/settings.h"

namespace understudy::laws {

class LawChecker {
 public:
  explicit LawChecker(Settings settings);

  // Takes each step in turn, with State::deadline() after it. Returns what that step broke.
  [[nodiscard]] std::vector<Violation> Check(const Event& event, std::span<const Action> actions,
                                             Deadline deadline);

  // Progress. Ask only once the peers have stopped misbehaving and everything due has happened, or
  // after Exit: a session that was merely cut short still has open calls.
  [[nodiscard]] std::vector<Violation> CheckAtRest();

 private:
  Ledger ledger_;
  std::vector<Violation> violations_;
  std::vector<std::unique_ptr<Law>> laws_;
  Bookkeeper bookkeeper_{ledger_, laws_};
};

}  // namespace understudy::laws
