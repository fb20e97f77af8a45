#include "core/workers/worker_input.h"

#include <algorithm>

namespace understudy {
namespace {

// Every purpose but probing has one request pending at a time.
constexpr size_t kMaxPending = 32;

}  // namespace

void PrivateRequests::Remember(RequestId id, Purpose purpose) {
  const auto oldest_probe = std::find_if(pending_.begin(), pending_.end(), [](const Pending& each) {
    return each.purpose == Purpose::kLiveness;
  });
  if (pending_.size() >= kMaxPending && oldest_probe != pending_.end())
    pending_.erase(oldest_probe);
  pending_.push_back({std::move(id), purpose});
}

void PrivateRequests::Forget(const RequestId& id) {
  std::erase_if(pending_, [&](const Pending& each) { return each.id == id; });
}

void PrivateRequests::Forget(Purpose purpose) {
  std::erase_if(pending_, [&](const Pending& each) { return each.purpose == purpose; });
}

std::vector<RequestId> PrivateRequests::Awaited() const {
  std::vector<RequestId> awaited;
  for (const Pending& each : pending_) {
    if (each.purpose != Purpose::kLiveness && !each.doubted) awaited.push_back(each.id);
  }
  return awaited;
}

void PrivateRequests::GiveUpAt(Instant due, Frame stand_in) {
  for (Pending& each : pending_) each.doubted = each.doubted || each.id == stand_in->id;
  const auto is_same = [&](const Garbled& earlier) { return earlier.stand_in->id == stand_in->id; };
  if (std::ranges::none_of(garbled_, is_same)) garbled_.push_back({due, std::move(stand_in)});
}

std::optional<Frame> PrivateRequests::TakeGivenUp(Instant now) {
  if (!IsDue(deadline(), now)) return std::nullopt;
  Frame stand_in = std::move(garbled_.front().stand_in);
  garbled_.erase(garbled_.begin());
  return stand_in;
}

}  // namespace understudy
