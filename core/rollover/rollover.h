// An attempt to bring in new code, from the change that asked for it to its outcome.
#pragma once

#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/base/variants.h"
#include "core/rollover/generations.h"

namespace understudy {

struct Rollover {
  // Preparing, step by step. A build or reading that a change has outdated still runs to its end.
  struct Debouncing {};
  struct Building {
    bool outdated = false;
  };
  struct ReadingChannel {
    bool outdated = false;
  };
  struct Waiting {};  // For a pin, the client's handshake, or another copy's start or end.
  struct Starting {};

  struct AwaitingCatalogRefresh {
    Instant until;
  };

  // Draining, step by step.
  struct Holding {
    Deadline until;
  };
  // The hold ran out. Calls pass again until the work that came up to `boundary` has ended.
  struct Overdue {
    Arrival boundary;
  };
  struct Switching {};

  using Phase = std::variant<Debouncing, Building, ReadingChannel, Waiting, Starting,
                             AwaitingCatalogRefresh, Holding, Overdue, Switching>;

  // After a save, calls wait for the saved code.
  struct SaveHold {
    Deadline until;
  };

  // Whether the code to roll over to is built and verified.
  bool prepared() const { return !Is<Debouncing, Building, ReadingChannel>(phase); }

  Phase phase;
  Generation wanted;
  Instant quiet_at{};                // The end of the debounce.
  std::set<std::string> open_files;  // Changed, and still being written.
  std::optional<SaveHold> save_hold;

  bool force = false;
  bool restart = false;    // An operator asked: the same release is started afresh.
  bool proved = false;     // A trial copy has shown that the code works.
  bool announced = false;  // The client was told of the new tools ahead of the switch.
  std::vector<Ticket> tickets;
  std::string blocker;  // What it was last deferred for.
};

}  // namespace understudy
