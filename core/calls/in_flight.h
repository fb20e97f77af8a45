// Calls that were sent to a worker, and whose answer the client still wants.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "core/calls/attended_clock.h"
#include "core/calls/call.h"
#include "core/mcp/listing.h"

namespace understudy {

struct RunningCall {
  // How things stood when it was sent. A later listing cannot take that back.
  struct Sent {
    bool declared_unsafe;
    bool may_write;
    bool beside_write;
    uint64_t writes = 0;  // In the session, up to and with this call.
    // The time, if the listing that it was judged by had expired by then.
    std::optional<Instant> outlived_listing = {};

    // Whether another write has run beside it, if so many have begun by now.
    bool Overlaps(uint64_t writes_begun) const { return beside_write || writes_begun > writes; }
    bool operator==(const Sent&) const = default;
  };

  Call call;
  WorkerId worker;
  ByteCount offset;      // Of its first byte, in all that the worker was sent.
  Listing::Epoch epoch;  // Of the list that it asks for, if it is a listing.
  Sent sent;
  std::optional<std::string> garbled = {};  // What came that may have been its answer.
  // A ping or a discovery that its worker has passed over. It keeps no worker from leaving.
  bool ignored = false;
  Timeout patience;  // The silence that it is allowed.
  std::optional<AttendedTime> times_out;

  void Carry(auto& field) {
    field("call", call);
    field("worker", worker);
    field("offset", offset);
    field("epoch", epoch);  // Only pings and discoveries are carried, so `sent` says nothing.
    field("garbled", garbled);
    field("ignored", ignored);
    field("patience", patience);
    field("times_out", times_out);
  }
  bool operator==(const RunningCall&) const = default;
};

// Adding, finding and taking a call cost the same however many are in flight; with a request
// timeout, the logarithm of that. Nothing here reveals the order of a hash table.
class InFlight {
 public:
  RunningCall& Add(RunningCall&& running);
  RunningCall Take(const RequestId& id);

  RunningCall* Find(const RequestId& id);
  const RunningCall* Find(const RequestId& id) const;
  RunningCall* FindByToken(const RequestId& progress_token);
  bool Has(const RequestId& id) const { return calls_.contains(id); }

  // `answered` has been, so the pings and discoveries that were sent before it count as ignored.
  void OnOvertakenBy(const RunningCall& answered);

  void SetTimeout(RunningCall& running, std::optional<AttendedTime> times_out);
  std::optional<AttendedTime> next_timeout() const;
  RunningCall* FindTimedOut(AttendedTime now);

  // In arrival order.
  std::vector<const RunningCall*> List() const;
  std::vector<RunningCall> TakeAll(WorkerId worker);

  template <typename Predicate>
  bool Any(const Predicate& predicate) const {
    return std::any_of(calls_.begin(), calls_.end(),
                       [&](const auto& entry) { return predicate(entry.second); });
  }

  size_t size() const { return calls_.size(); }
  ByteCount bytes() const { return bytes_; }
  size_t CountIn(WorkerId worker) const;  // But for the ignored.
  size_t writes() const { return writes_; }
  uint64_t writes_sent() const { return writes_sent_; }

  void CheckInvariants() const;

  void Carry(auto& field) {
    std::vector<RunningCall> calls;  // At rest, all that are left are ignored.
    for (const RunningCall* running : List()) calls.push_back(*running);
    field("ignored", calls);
    *this = {};
    for (RunningCall& running : calls) Add(std::move(running));
  }
  bool operator==(const InFlight&) const = default;

 private:
  std::unordered_map<RequestId, RunningCall, RequestId::Hash> calls_;
  std::unordered_map<RequestId, RequestId, RequestId::Hash> ids_by_token_;
  std::map<std::pair<AttendedTime, Arrival>, RequestId> timeouts_;
  std::map<std::pair<WorkerId, ByteCount>, RequestId> ignorable_;  // By their offsets.
  ByteCount bytes_;
  std::map<WorkerId, size_t> counts_;  // A count of none stays until TakeAll().
  size_t writes_ = 0;
  uint64_t writes_sent_ = 0;
};

}  // namespace understudy
