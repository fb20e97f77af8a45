// How much a worker has been sent, and how far it has got with that.
#pragma once

#include <algorithm>
#include <optional>

#include "core/base/units.h"
#include "core/calls/attended_clock.h"

namespace understudy {

class WorkerInput {
 public:
  void OnSent(ByteCount size) {
    sent_ += size;
    if (stalled_since_) backlog_ += size;
  }
  void OnBacklog(ByteCount unwritten, AttendedTime now) {
    backlog_ = unwritten;
    stalled_since_ = unwritten.value > 0 ? std::optional(now) : std::nullopt;
  }
  void OnUnread(ByteCount unread) { unread_ = unread; }

  ByteCount sent() const { return sent_; }
  // It has read no more than this, as far as the shell has last told.
  ByteCount read() const { return sent_ - std::min(sent_, unread_); }
  // What waits for room in its pipe, and since when it has taken none of that.
  ByteCount backlog() const { return backlog_; }
  std::optional<AttendedTime> stalled_since() const { return stalled_since_; }

  void Carry(auto& field) {
    field("sent", sent_);
    field("unread", unread_);
  }

 private:
  ByteCount sent_;
  ByteCount unread_;
  ByteCount backlog_;
  std::optional<AttendedTime> stalled_since_;
};

}  // namespace understudy
