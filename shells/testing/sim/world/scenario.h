// What is fixed for a whole simulated session: the settings, the peers' habits and the faults.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "core/settings.h"
#include "shells/testing/sim/world/random.h"

namespace understudy::sim {

// Takes a frame over the small --max-frame that most sessions have.
constexpr size_t kOversizePadding = 5000;

enum class Fault {
  kSpawnFails,
  kSlowStart,
  kCrash,
  kHang,
  kSlowAnswer,
  kSlowReader,
  kClosesPipe,
  kLeavesChild,
  kIgnoresStop,
  kIgnoresCancellation,
  kGarbage,
  kStrayAnswer,
  kLosesAnswer,
  kOddCursor,
  kOversize,
  kCatalogChanges,
  kErrorAnswer,
  kSickens,
  kFailsRequest,
  kClientBlocks,
  kClientGarbage,
  kClientOddIds,
  kCount,
};

struct Scenario {
  // A hasty client does not await the answer to its initialize; a curt one sends no `initialized`.
  enum class Opening { kHandshake, kDiscoverThenHandshake, kHasty, kCurt, kNone, kModern };
  enum class Ending { kAtRest, kInputEnds, kSignal };

  // Where the server keeps what its undeclared writes add. All but the first load it at the start.
  enum class Store { kNone, kSavedOnWrite, kSavedAtExit, kSavedAlways, kSavedByChild };

  bool modern() const { return opening == Opening::kModern; }
  bool saves_late() const { return store == Store::kSavedAtExit || store == Store::kSavedByChild; }

  Settings settings;
  Opening opening = Opening::kHandshake;
  Ending ending = Ending::kAtRest;
  Store store = Store::kNone;
  std::string version;

  // No fault, limit or force is in play, so understudy has no excuse for failing any call, but
  // for a lost context, and broken code that is saved once the old worker has stopped.
  bool gentle = false;

  Duration length{};  // Faults stop after this long.
  size_t client_moves = 0;
  size_t rollovers = 0;
  std::array<uint64_t, static_cast<size_t>(Fault::kCount)> faults_per_mille{};

  size_t page_size = 0;
  uint64_t pipe_capacity = 0;
  bool asks_for_roots = false;
  bool is_taken_up = false;
  bool has_rival = false;
  bool migrates = false;      // Each copy changes the store as it starts.
  bool declares_all = false;  // Every tool has a declared state, and there is no store.
  bool single_threaded = false;
  bool uses_batches = false;
  bool uses_pins = false;
  bool uses_checkpoints = false;
  bool lacks_our_methods = false;
  bool uses_context = false;
  bool holds_port = false;  // A second copy exits, and says why.
  bool broken_at_first = false;
  bool stringifies_ids = false;  // The server answers 7 as "7".
  bool ignores_discovery = false;
  bool complains = false;   // It prints what --restart-on names.
  bool logs_in = false;     // It asks the user before it first lists its tools.
  bool uses_tasks = false;  // And multi-round calls.
};

// Each fault is absent from many scenarios, since a common one would mask the rarer.
Scenario DrawScenario(Random& random);

}  // namespace understudy::sim
