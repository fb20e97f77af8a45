// Whether a newly taken release is to be given up, and for which.
//
// A release is on probation until five minutes after it first gave a tool's result, so one that an
// idle session took last night still is this morning.
#pragma once

#include <deque>
#include <optional>

#include "core/base/units.h"
#include "core/rollover/generations.h"

namespace understudy {

class Probation {
 public:
  static constexpr size_t kLosses = 3;
  static constexpr Duration kWindow = 5min;

  // A worker of this generation serves from now on.
  void OnServing(const Generation& generation, Instant now);
  void OnToolResult(const Generation& generation, Instant now);
  // Returns the release before it, if that was one loss too many.
  std::optional<Generation> OnLoss(const Generation& generation, Instant now);
  // The session gives up its latest release.
  void GoBack() { taken_.pop_back(); }

 private:
  struct Taken {
    Generation generation;
    Deadline ends = {};
    std::deque<Instant> losses = {};
  };

  bool IsLatest(const Generation& generation) const;

  std::deque<Taken> taken_;  // Oldest first. The one before may turn out to be bad too.
};

}  // namespace understudy
