#include "core/rollover/build_watch.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr Duration kTimeToTidyUp = 2s;
constexpr Duration kMostPatience = 1h;

}  // namespace

void BuildWatch::OnStarted(Instant now) {
  started_at_ = now;
  signals_ = 0;
}

void BuildWatch::OnOutdated() {
  if (signals_ == 0) KeepEarliest(due_, Deadline(started_at_ + patience_));
}

void BuildWatch::EndNow(Instant now) {
  if (signals_ == 0) due_ = now;
}

void BuildWatch::OnFinished(Instant now) {
  due_.reset();
  patience_ =
      std::clamp(2 * (signals_ > 0 ? patience_ : now - started_at_), kLeastPatience, kMostPatience);
}

std::optional<Signal> BuildWatch::TakeDueSignal(Instant now) {
  if (!IsDue(due_, now)) return std::nullopt;
  const bool is_first = signals_++ == 0;
  due_ = is_first ? Deadline(now + kTimeToTidyUp) : std::nullopt;
  return is_first ? Signal::kTerminate : Signal::kKill;
}

}  // namespace understudy
