// Messages that wait to be sent, in arrival order.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "core/calls/call.h"

namespace understudy {

class CallQueue {
 public:
  // The place in the order of a message that has just come, whether or not it will have to wait.
  Arrival NextArrival() { return Increment(last_arrival_); }
  Arrival last_arrival() const { return last_arrival_; }

  // A call that comes back from a lost worker takes its old place.
  void Add(Call call, Instant now);

  const Call& front() const { return waiting_.begin()->second.call; }
  Call TakeFront() { return Take(waiting_.begin()); }
  std::optional<Call> Take(const RequestId& id);

  // Removes those for which `predicate(call, waiting_since)` holds.
  template <typename Predicate>
  std::vector<Call> TakeIf(const Predicate& predicate) {
    std::vector<Call> taken;
    longest_since_.reset();
    for (auto at = waiting_.begin(); at != waiting_.end();) {
      if (predicate(at->second.call, at->second.since)) {
        taken.push_back(Take(at++));
      } else {
        if (at->second.call.is_request()) KeepEarliest(longest_since_, Deadline(at->second.since));
        ++at;
      }
    }
    return taken;
  }

  // Counts every wait from `now`, because its cause has changed.
  void RestartWaits(Instant now);

  const Call* Find(const RequestId& id) const;
  std::vector<const Call*> List() const;
  // `visit` may change a call's notes on its progress, and nothing else.
  template <typename Visit>
  void ForEach(const Visit& visit) {
    for (auto& [arrival, waiting] : waiting_) visit(waiting.call);
  }

  bool empty() const { return waiting_.empty(); }
  size_t size() const { return waiting_.size(); }
  size_t requests() const { return arrivals_.size(); }
  ByteCount bytes() const { return bytes_; }

  // No request has waited since before this. Empty if none waits.
  std::optional<Instant> longest_since() const {
    return requests() == 0 ? Deadline() : longest_since_;
  }

  uint64_t moves() const { return moves_; }
  void CheckInvariants() const;

  void Carry(auto& field) {
    field("waiting", waiting_);
    field("last_arrival", last_arrival_);
    field("longest_since", longest_since_);
    Reindex();
  }

 private:
  struct Waiting {
    Call call;
    Instant since;

    void Carry(auto& field) {
      field("call", call);
      field("since", since);
    }
  };

  Call Take(std::map<Arrival, Waiting>::iterator place);
  void Reindex();

  std::map<Arrival, Waiting> waiting_;
  std::unordered_map<RequestId, Arrival, RequestId::Hash> arrivals_;
  ByteCount bytes_;
  Arrival last_arrival_{};
  uint64_t moves_ = 0;
  std::optional<Instant> longest_since_;
};

}  // namespace understudy
