// What a worker has been sent.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/base/units.h"
#include "core/calls/attended_clock.h"
#include "core/wire/frame.h"

namespace understudy {

// How much a worker has been sent, and how far it has got with that.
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
  bool operator==(const WorkerInput&) const = default;

 private:
  ByteCount sent_;
  ByteCount unread_;
  ByteCount backlog_;
  std::optional<AttendedTime> stalled_since_;
};

// Our own requests to one worker that await its answer.

enum class Purpose {
  kOpening,
  kDiscovery,
  kTools,
  kPrompts,
  kRestoring,
  kTask,
  kHealth,
  kVerdict,
  kCheckpoint,
  kLiveness
};

class PrivateRequests {
 public:
  // Returns the new request's id as JSON. Some servers take only 32-bit integers, and clients
  // count up from 0, so ours count down from 2^31-1, past any for which `in_use` holds.
  template <typename InUse>
  std::string Open(Purpose purpose, const InUse& in_use) {
    std::string id;
    do {
      id = std::to_string(next_id_--);
    } while (in_use(RequestId(JsonView(id))));
    Remember(RequestId(JsonView(id)), purpose);
    return id;
  }

  // Also for a request of the client's, whose answer we have given in the worker's place.
  void Remember(RequestId id, Purpose purpose);
  void Forget(const RequestId& id);
  void Forget(Purpose purpose);
  std::optional<Purpose> PurposeOf(const RequestId& id) const {
    const auto place = std::ranges::find(pending_, id, &Pending::id);
    return place == pending_.end() ? std::nullopt : std::optional(place->purpose);
  }
  bool Has(const RequestId& id) const { return PurposeOf(id).has_value(); }

  // But for pings.
  std::vector<RequestId> Awaited() const;

  // Its answer may have come behind other text. If no proper one has by `due`, `stand_in` counts.
  void GiveUpAt(Instant due, Frame stand_in);
  std::optional<Frame> TakeGivenUp(Instant now);
  Deadline deadline() const { return garbled_.empty() ? Deadline() : garbled_.front().due; }

  void Carry(auto& field) {
    field("pending", pending_);
    field("next_id", next_id_);
  }
  bool operator==(const PrivateRequests&) const = default;

 private:
  struct Garbled {
    Instant due;
    Frame stand_in;
    bool operator==(const Garbled&) const = default;
  };

  struct Pending {
    RequestId id;
    Purpose purpose;
    bool doubted = false;

    void Carry(auto& field) {
      field("id", id);
      field("purpose", purpose);
      field("doubted", doubted);
    }
    bool operator==(const Pending&) const = default;
  };

  std::vector<Pending> pending_;
  std::vector<Garbled> garbled_;
  int64_t next_id_ = INT32_MAX;
};

}  // namespace understudy
