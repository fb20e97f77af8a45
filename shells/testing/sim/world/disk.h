// The file in which the simulated server keeps its data, and each worker's copy of it in memory.
//
// It objects when a write is lost through understudy's doing: by a save over newer data, a load
// of a file that is being saved, or a signal that comes too soon.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/base/ids.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

class Disk {
 public:
  explicit Disk(World& world) : world_(world) {}

  void Load(WorkerId worker);
  void Write(WorkerId worker, uint64_t serial);
  // A change that no call has asked for.
  void Migrate(WorkerId worker) { copies_[worker].insert(~uint64_t{NumberOf(worker)}); }
  // The file is torn from the one until the other, and then holds the worker's copy.
  void BeginSave(WorkerId worker);
  void EndSave(WorkerId worker);
  // `too_soon` says that understudy ended it before it had the time that it is promised.
  void OnDeath(WorkerId worker, bool too_soon);

  std::vector<Violation> TakeViolations() { return std::exchange(violations_, {}); }

 private:
  void Object(WorkerId worker, std::string_view what);

  World& world_;
  std::set<uint64_t> file_;
  std::set<WorkerId> saving_;
  std::map<WorkerId, std::set<uint64_t>> copies_;
  std::vector<Violation> violations_;
};

}  // namespace understudy::sim
