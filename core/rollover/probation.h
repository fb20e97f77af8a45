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
  // A worker of this generation had a tool that is an undeclared write.
  void OnHeldData(const Generation& generation);
  bool HasHeldData(const Generation& generation) const;

  // Returns the release before it, if that was one loss too many.
  std::optional<Generation> OnLoss(const Generation& generation, Instant now);
  // The session gives up its latest release.
  void GoBack();
  // Returns the release that was given up, if the one before it has proved unable to start. It is
  // then the latest again.
  std::optional<Generation> OnFailedToGoBack(const Generation& generation);

  void Carry(auto& field) {
    field("taken", taken_);
    field("given_up", given_up_);
    field("failed_starts", failed_starts_);
  }

 private:
  struct Taken {
    Generation generation;
    Deadline ends = {};
    std::deque<Instant> losses = {};
    bool failed = false;  // It was lost too often, and so is no way back.
    bool held_data = false;

    void Carry(auto& field) {
      field("generation", generation);
      field("ends", ends);
      field("losses", losses);
      field("failed", failed);
      field("held_data", held_data);
    }
  };

  bool IsLatest(const Generation& generation) const;

  std::deque<Taken> taken_;             // Oldest first. The one before may turn out to be bad too.
  std::optional<Generation> given_up_;  // Until another release serves.
  size_t failed_starts_ = 0;            // Since then.
};

}  // namespace understudy
