// The versions of the server's code.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>

#include "core/base/release.h"
#include "core/base/units.h"

namespace understudy {

// The versions of the server's code that a session has met: which to start after a crash, which is
// saved, and which have failed.
struct Generation {
  // Rises with each change. 0 is whatever lay on disk after a first build that failed or was
  // outdated.
  enum class Number : uint64_t {};

  Number number{};
  std::optional<Release> release;

  // The release's own name for it, or else the number.
  std::string name() const;

  // For the log: "generation 3", or "generation " and the start of the release's name.
  std::string label() const;

  void Carry(auto& field) {
    field("number", number);
    field("release", release);
  }
  bool operator==(const Generation&) const = default;
};

struct Rejection {
  std::string generation;
  std::string reason;
  std::string output;  // The end of what the build or the candidate printed. Never logged.

  void Carry(auto& field) {
    field("generation", generation);
    field("reason", reason);
    field("output", output);
  }
  bool operator==(const Rejection&) const = default;
};

class Generations {
 public:
  // `saved` says that a watched file changed: code from before is then known to be stale.
  Generation Next(bool saved);

  // What a successor runs after a crash: the last good release, or whatever is on disk.
  const Generation& fallback() const { return fallback_; }
  void set_fallback(Generation generation) { fallback_ = std::move(generation); }

  // That of the latest active worker.
  const Generation& serving() const { return serving_; }
  void set_serving(Generation generation) { serving_ = std::move(generation); }

  bool IsStale(const Generation& generation) const { return generation.number < saved_; }
  bool IsLatestSaved() const { return latest_ == saved_; }

  // `remember` keeps a release from being tried again.
  void Reject(Rejection rejection, bool remember);
  // The channel names no usable release. Returns false if that is what it said last time.
  bool OnChannelRefused(const std::string& reason);
  void OnChannelRead(std::string generation) {
    last_refusal_.clear();
    offered_ = std::move(generation);
  }
  // Of the release that the channel last named, if there is one.
  const Rejection* rejection_of_offered() const { return FindRejection(offered_); }
  void Forgive(const std::string& generation);

  // It keeps failing, but there is no safe way back. So it is not rejected either.
  void OnStuckWith(const Generation& generation) { Forgive(stuck_with_ = generation.name()); }
  // Empty once the session has left that release.
  std::string stuck_with() const { return stuck_with_ == fallback_.name() ? stuck_with_ : ""; }

  const Rejection* FindRejection(const std::string& generation) const;
  const std::optional<Rejection>& last_rejection() const { return last_rejection_; }

  void Carry(auto& field) {
    field("latest", latest_);
    field("saved", saved_);
    field("fallback", fallback_);
    field("serving", serving_);
    field("last_refusal", last_refusal_);
    field("offered", offered_);
    field("stuck_with", stuck_with_);
    field("rejected", rejected_);
    field("last_rejection", last_rejection_);
  }
  bool operator==(const Generations&) const = default;

 private:
  Generation::Number latest_{};
  Generation::Number saved_{};
  Generation fallback_;
  Generation serving_;
  std::string last_refusal_;
  std::string offered_;
  std::string stuck_with_;
  std::deque<Rejection> rejected_;
  std::optional<Rejection> last_rejection_;
};

// Whether a newly taken release is to be given up, and for which.
//
// A release is on probation until five minutes after it first gave a tool's result, so one that an
// idle session took last night still is this morning.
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
  bool operator==(const Probation&) const = default;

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
    bool operator==(const Taken&) const = default;
  };

  bool IsLatest(const Generation& generation) const;

  std::deque<Taken> taken_;             // Oldest first. The one before may turn out to be bad too.
  std::optional<Generation> given_up_;  // Until another release serves.
  size_t failed_starts_ = 0;            // Since then.
};

}  // namespace understudy
