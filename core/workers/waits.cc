#include "core/workers/waits.h"

#include <algorithm>
#include <utility>

namespace understudy {
namespace {

constexpr Duration kFirstWait = 100ms;
constexpr Duration kLongestWait = 1min;
constexpr int kMaxFailures = 5;
constexpr int kMaxFailuresToOpen = 8;

}  // namespace

Duration Backoff::OnLoss(bool was_healthy) {
  if (was_healthy) {
    *this = {};
  } else {
    ++failures_;
  }
  return std::exchange(next_wait_, std::clamp(2 * next_wait_, kFirstWait, kLongestWait));
}

bool Backoff::exhausted(Patience patience) const {
  return (patience == Patience::kUsual && failures_ >= kMaxFailures) ||
         (patience == Patience::kOpening && failures_ >= kMaxFailuresToOpen);
}

}  // namespace understudy
