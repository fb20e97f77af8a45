// Whether the checkpoint in the restore log covers every answered call, and when to ask for the
// next.

#pragma once

#include <optional>

#include "core/base/ids.h"
#include "core/base/units.h"

namespace understudy {

class Checkpoints {
 public:
  static constexpr Duration kPatience = 10s;

  // A checkpointed call was answered by `worker`, in which the session lives.
  void OnChanged(WorkerId worker);
  // One was cancelled. It may have made its change, or may yet, until no cancelled call is left.
  void OnCancelled(WorkerId worker);
  void OnNoneCancelled(WorkerId worker);
  // Wants one even if the last covers every call. Requires that the session has such state.
  void WantFresh() { wanted_ = true; }
  // The same after a failure, for a rollover that waits for the outcome.
  void Retry();
  bool retrying() const { return retrying_; }
  bool is_idle() const { return !wanted_ && !has_cancelled_; }

  // Returns true if `worker` must be asked now. Changes share a request until it is sent, at
  // `offset` in its input.
  bool TakeTurnToAsk(WorkerId worker, ByteCount offset, Instant now);
  bool Awaits(WorkerId worker) const { return asked_ && asked_->worker == worker; }
  // The awaited one has come, and is kept.
  void OnTaken();
  // `for_good` says that the worker lacks the method.
  void OnFailed(bool for_good);
  // Returns true if the awaited one is overdue from now on. It may still come, but nothing waits
  // for it. A worker that `is_excused` gets its time again.
  bool Expire(Instant now, bool is_excused);
  Deadline deadline() const { return asked_ ? asked_->due : std::nullopt; }

  // The session leaves `worker`. Returns whether it takes changes with it that no checkpoint has.
  bool Release(WorkerId worker);

  bool covers_every_call() const { return !changed_in_; }
  // Whether the last may hold a part of what the call at that offset did.
  bool MayInclude(ByteCount call) const { return call < taken_at_; }
  // One is on its way, and worth waiting for.
  bool pending() const { return asked_ ? asked_->due.has_value() : wanted_ && !unable_; }

  void Carry(auto& field) {
    field("changed_in", changed_in_);
    field("asked", asked_);
    field("unable", unable_);
    field("wanted", wanted_);
    field("retrying", retrying_);
    field("has_cancelled", has_cancelled_);
    field("taken_at", taken_at_);
  }
  bool operator==(const Checkpoints&) const = default;

 private:
  struct Asked {
    WorkerId worker;
    ByteCount offset;
    Deadline due;
    bool overtaken = false;  // By a change that it may lack.

    void Carry(auto& field) {
      field("worker", worker);
      field("offset", offset);
      field("due", due);
      field("overtaken", overtaken);
    }
    bool operator==(const Asked&) const = default;
  };

  std::optional<WorkerId> changed_in_;
  std::optional<Asked> asked_;
  std::optional<WorkerId> unable_;
  bool wanted_ = false;
  bool retrying_ = false;
  bool has_cancelled_ = false;
  ByteCount taken_at_;
};

}  // namespace understudy
