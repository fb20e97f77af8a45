#include "core/workers/stop_plan.h"

#include <utility>

namespace understudy {

void StopPlan::Pass(Signal signal) {
  if (std::ranges::count(signals_, signal) == 0) signals_.push_back(signal);
}

std::vector<StopPlan::Move> StopPlan::Proceed(Obstacles obstacles, Instant now) {
  std::vector<Move> moves;
  if (!began_at_) {
    if (obstacles.copy_loads) return moves;
    began_at_ = grace_from_ = wrote_at_ = now;
    input_closed_ = cause_ != Cause::kSignal;
    if (input_closed_) moves.emplace_back(CloseInput{});
  }
  for (; signals_passed_ < signals_.size(); ++signals_passed_) {
    const Signal signal = signals_[signals_passed_];
    if (signal != Signal::kTerminate || !terminated_at_) moves.emplace_back(signal);
    grace_from_ = now;
  }
  // A replacement comes after a drain, or overrules the calls that still run.
  const bool writing =
      cause_ != Cause::kReplacement && obstacles.writing && now < *began_at_ + times_.longest_write;
  if (std::exchange(writing_, writing) && !writing)
    grace_from_ = std::max(grace_from_, std::min(now, *began_at_ + times_.longest_write));
  return moves;
}

StopPlan::Move StopPlan::TakeDueMove(Instant now) {
  if (!std::exchange(input_closed_, true)) return CloseInput{};
  if (terminated_at_ || signals_passed_ > 0) return Signal::kKill;
  terminated_at_ = now;
  return Signal::kTerminate;
}

Deadline StopPlan::deadline() const {
  if (!began_at_) return std::nullopt;
  const Instant grace_from = writing_ ? *began_at_ + times_.longest_write : grace_from_;
  const Instant grace_ends = grace_from + times_.grace;
  if (!input_closed_) return grace_from + times_.grace / 2;
  const bool replaces = cause_ == Cause::kReplacement;
  if (terminated_at_)
    return std::max(grace_ends, *terminated_at_ + (replaces ? times_.grace - times_.patience()
                                                            : times_.patience()));
  if (!replaces || signals_passed_ > 0) return grace_ends;
  return std::min(grace_ends, wrote_at_ + times_.patience());
}

}  // namespace understudy
