#include "core/calls/queue.h"

#include "core/base/check.h"

namespace understudy {

void CallQueue::Add(Call call, Instant now) {
  if (arrivals_.empty()) longest_since_ = now;
  if (call.is_request()) arrivals_.emplace(call.request->id, call.arrival);
  ++moves_;
  bytes_ += call.request.size();
  const Arrival arrival = call.arrival;
  waiting_.emplace(arrival, Waiting{std::move(call), now});
}

std::optional<Call> CallQueue::Take(const RequestId& id) {
  const auto arrival = arrivals_.find(id);
  if (arrival == arrivals_.end()) return std::nullopt;
  return Take(waiting_.find(arrival->second));
}

Call CallQueue::Take(std::map<Arrival, Waiting>::iterator place) {
  Call call = std::move(place->second.call);
  waiting_.erase(place);
  ++moves_;
  if (call.is_request()) arrivals_.erase(call.request->id);
  bytes_ -= call.request.size();
  return call;
}

void CallQueue::Reindex() {
  bytes_ = {};
  for (const auto& [arrival, waiting] : waiting_) {
    if (waiting.call.is_request()) arrivals_.emplace(waiting.call.request->id, arrival);
    bytes_ += waiting.call.request.size();
  }
}

void CallQueue::RestartWaits(Instant now) {
  for (auto& [arrival, waiting] : waiting_) waiting.since = now;
  longest_since_ = now;
}

const Call* CallQueue::Find(const RequestId& id) const {
  if (arrivals_.empty()) return nullptr;
  const auto arrival = arrivals_.find(id);
  return arrival == arrivals_.end() ? nullptr : &waiting_.at(arrival->second).call;
}

std::vector<const Call*> CallQueue::List() const {
  std::vector<const Call*> calls;
  calls.reserve(waiting_.size());
  for (const auto& [arrival, waiting] : waiting_) calls.push_back(&waiting.call);
  return calls;
}

void CallQueue::CheckInvariants() const {
  ByteCount bytes;
  size_t requests = 0;
  for (const auto& [arrival, waiting] : waiting_) {
    UNDERSTUDY_CHECK(arrival <= last_arrival_);
    bytes += waiting.call.request.size();
    if (!waiting.call.is_request()) continue;
    ++requests;
    UNDERSTUDY_CHECK(Find(waiting.call.request->id) == &waiting.call);
    UNDERSTUDY_CHECK(longest_since_ && *longest_since_ <= waiting.since);
  }
  UNDERSTUDY_CHECK(bytes == bytes_ && requests == arrivals_.size());
}

}  // namespace understudy
