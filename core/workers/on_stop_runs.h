// The runs of --on-stop that are awaited, by the worker that has gone.
#pragma once

#include <map>
#include <optional>

#include "core/base/ids.h"
#include "core/base/units.h"

namespace understudy {

class OnStopRuns {
 public:
  void Begin(WorkerId worker, Instant until) { running_.emplace(worker, until); }
  // Returns whether it was awaited.
  bool End(WorkerId worker) { return running_.erase(worker) > 0; }
  std::optional<WorkerId> FindOverdue(Instant now) const {
    for (const auto& [worker, until] : running_) {
      if (until <= now) return worker;
    }
    return std::nullopt;
  }

  bool any() const { return !running_.empty(); }
  Deadline deadline() const {
    Deadline earliest;
    for (const auto& [worker, until] : running_) KeepEarliest(earliest, Deadline(until));
    return earliest;
  }

 private:
  std::map<WorkerId, Instant> running_;
};

}  // namespace understudy
