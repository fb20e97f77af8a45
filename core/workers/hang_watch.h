// Whether a worker is hung.
#pragma once

#include <algorithm>
#include <deque>
#include <map>
#include <optional>
#include <vector>

#include "core/base/ids.h"
#include "core/calls/attended_clock.h"
#include "core/settings.h"
#include "core/wire/frame.h"

namespace understudy {

// Decides whether a worker whose calls were cancelled is hung.
//
// A conforming server never answers a cancelled call, and a single-threaded one answers nothing
// while it is busy, so silence proves little. Hence: wait, ping, wait again, and only then
// condemn.

// A call that the client no longer wants, but that the worker may still be running.
struct CancelledCall {
  Frame request;
  Arrival arrival;
  AttendedTime at;
  bool may_write;
  bool timed_out;  // We failed it; the client did not cancel it.
  bool regraced = false;
  AttendedTime first_at = at;

  void Carry(auto& field) {
    field("request", request);
    field("arrival", arrival);
    field("at", at);
    field("may_write", may_write);
    field("timed_out", timed_out);
    field("regraced", regraced);
    field("first_at", first_at);
  }
  bool operator==(const CancelledCall&) const = default;
};

class HangWatch {
 public:
  enum class Verdict { kWait, kPing, kCondemn };

  // What else is true of the worker.
  struct Stakes {
    bool holds_data;  // It may still be working, or hold what it has not saved.
    bool awaited;     // A call waits for it.
    bool operator==(const Stakes&) const = default;
  };

  // The calls that the client still wants of it.
  struct Wanted {
    std::optional<Arrival> oldest;
    bool may_write = false;
    bool operator==(const Wanted&) const = default;
  };

  void Add(CancelledCall call, const Settings& settings);

  // The worker has said that the call has ended.
  std::optional<CancelledCall> Free(const RequestId& id);

  // Output after a ping shows life, and frees the calls whose grace is over. A worker that was
  // stuck may only now come to a write, so that gets one more grace unless the ping is answered.
  void OnOutput(AttendedTime now, const Settings& settings) {
    if (pinged_at_) FreeOverdue(now, settings);
  }

  void OnPingAnswered();
  // An answer to a later call shows that the worker is not stuck on a cancelled read before it.
  void OnAnswered(Arrival later, const Settings& settings);

  // A worker that writes files is at work, so its silence counts afresh.
  void OnWroteFile(AttendedTime now) {
    if (pinged_at_) pinged_at_ = std::max(*pinged_at_, now);
  }
  // Call at the deadline.
  Verdict Check(AttendedTime now, Wanted wanted, const Settings& settings);
  bool pinged() const { return pinged_at_.has_value(); }
  bool may_be_writing() const { return writers_ > 0; }

  std::optional<AttendedTime> deadline(Stakes stakes, const Settings& settings) const;

  const CancelledCall* Find(const RequestId& id) const;

  template <typename Predicate>
  const CancelledCall* FindIf(const Predicate& predicate) const {
    for (const auto& [id, call] : calls_) {
      if (predicate(call)) return &call;
    }
    return nullptr;
  }

  std::vector<Frame> Requests() const;
  size_t size() const { return calls_.size(); }
  ByteCount bytes() const { return bytes_; }

  void Carry(auto& field) {
    field("calls", calls_);
    field("by_age", by_age_);
    field("writers", writers_);
    field("bytes", bytes_);
    field("pinged_at", pinged_at_);
    field("asked_at", asked_at_);
    field("read_up_to", read_up_to_);
  }
  bool operator==(const HangWatch&) const = default;

 private:
  std::optional<AttendedTime> GraceEnds(const Settings& settings) const;
  void FreeOverdue(AttendedTime now, const Settings& settings);

  std::map<RequestId, CancelledCall> calls_;
  std::map<std::pair<AttendedTime, Arrival>, RequestId> by_age_;
  size_t writers_ = 0;
  ByteCount bytes_;
  std::optional<AttendedTime> pinged_at_;
  std::deque<AttendedTime> asked_at_;  // When each unanswered ping was sent.
  std::optional<AttendedTime> read_up_to_;
};

// How long a worker that has calls has printed nothing. It finds a hang that the client has not
// noticed; HangWatch takes over once a call is cancelled.
class SilenceWatch {
 public:
  void Restart(AttendedTime now) {
    since_ = now;
    pinged_ = false;
  }
  void OnPinged(AttendedTime now) {
    since_ = now;
    pinged_ = true;
  }
  bool pinged() const { return pinged_; }

  // When to ping it, or when the ping has gone unanswered.
  std::optional<AttendedTime> deadline(const Settings& settings) const {
    if (!settings.cancel_grace) return std::nullopt;
    return After(since_, pinged_ ? settings.cancel_grace : settings.hang_timeout);
  }

  void Carry(auto& field) {
    field("since", since_);
    field("pinged", pinged_);
  }
  bool operator==(const SilenceWatch&) const = default;

 private:
  AttendedTime since_{};
  bool pinged_ = false;
};

}  // namespace understudy
