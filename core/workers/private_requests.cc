#include "core/workers/private_requests.h"

#include <algorithm>

namespace understudy {
namespace {

// Every purpose but probing has one request pending at a time.
constexpr size_t kMaxPending = 32;

}  // namespace

void PrivateRequests::Remember(RequestId id, Purpose purpose) {
  const auto oldest_probe = std::find_if(pending_.begin(), pending_.end(), [](const Pending& each) {
    return each.purpose == Purpose::kProbe;
  });
  if (pending_.size() >= kMaxPending && oldest_probe != pending_.end())
    pending_.erase(oldest_probe);
  pending_.push_back({std::move(id), purpose});
}

std::optional<Purpose> PrivateRequests::Take(const RequestId& id) {
  const auto place = std::find_if(pending_.begin(), pending_.end(),
                                  [&](const Pending& each) { return each.id == id; });
  if (place == pending_.end()) return std::nullopt;
  const Purpose purpose = place->purpose;
  pending_.erase(place);
  return purpose;
}

bool PrivateRequests::Has(const RequestId& id) const {
  return std::any_of(pending_.begin(), pending_.end(),
                     [&](const Pending& each) { return each.id == id; });
}

}  // namespace understudy
