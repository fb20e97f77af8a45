// The stages through which every worker after the first comes in, whether it is for a recovery, a
// rollover, a standby or a waking.
#pragma once

#include <algorithm>
#include <optional>
#include <variant>
#include <vector>

#include "core/base/units.h"
#include "core/restore/restore_log.h"
#include "core/session/session.h"

namespace understudy {

// Servers apply the client's roots some time after they get them, and until then one that guards
// folders guards the wrong ones.
class RootsWait {
 public:
  explicit RootsWait(Instant now) : ends_(now + 1s) {}

  void OnAnswered(Instant now) { ends_ = std::min<Instant>(ends_, now + 100ms); }
  Instant ends() const { return ends_; }

 private:
  Instant ends_;
};

struct Candidate {
  // Waits for its process, and for the client to finish its own handshake.
  struct Starting {};
  struct Initializing {
    Method asked;
  };
  struct Cataloguing {};
  struct Ready {};
  struct Restoring {
    RestoreLog::Stamp planned_up_to{};
    std::vector<RestoreLog::Entry> plan;  // The next entry is last.
    std::optional<RestoreLog::Entry> awaited;
  };

  // The journal's call that it is repeating now, if any.
  const RestoreLog::Entry* repeating() const {
    const auto* restoring = std::get_if<Restoring>(&stage);
    if (restoring == nullptr || !restoring->awaited) return nullptr;
    return restoring->awaited->kind == RestoreLog::Kind::kJournal ? &*restoring->awaited : nullptr;
  }

  std::variant<Starting, Initializing, Cataloguing, Ready, Restoring> stage;
  Deadline gives_up;

  // A warm spare, which waits at Ready until the active worker is lost.
  bool spare = false;

  Session::Terms terms{};  // Under which it was opened.
  std::optional<RootsWait> roots = std::nullopt;
  std::vector<Frame> parked_callbacks = {};
};

}  // namespace understudy
