#include "core/base/stop_plan.h"

#include <utility>

namespace understudy {

void StopPlan::Pass(Signal signal) {
  if (std::ranges::count(signals_, signal) == 0) signals_.push_back(signal);
}

bool StopPlan::OnWroteFile(Instant now) {
  wrote_at_ = now;
  return began_at_ && now > NextSignalIfQuiet() && !std::exchange(put_off_, true);
}

void StopPlan::OnFirstProcessExited(Instant now) {
  if (cause_ == Cause::kSignal) cause_ = Cause::kReplacement;
  if (began_at_) began_at_ = grace_from_ = wrote_at_ = now;
  terminated_at_.reset();
  signalled_ = false;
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
    signalled_ = true;
    grace_from_ = now;
  }
  busy_until_ = obstacles.busy_until;
  awaited_since_ = obstacles.awaited ? std::optional(awaited_since_.value_or(now)) : std::nullopt;
  // A replacement comes after a drain, or overrules the calls that still run.
  const bool writing =
      cause_ != Cause::kReplacement && obstacles.writing && now < *began_at_ + times_.longest_write;
  if (std::exchange(writing_, writing) && !writing)
    grace_from_ = std::max(grace_from_, std::min(now, *began_at_ + times_.longest_write));
  return moves;
}

StopPlan::Move StopPlan::TakeDueMove(Instant now) {
  if (!std::exchange(input_closed_, true)) return CloseInput{};
  if (terminated_at_ || signalled_) return Signal::kKill;
  terminated_at_ = now;
  return Signal::kTerminate;
}

Deadline StopPlan::deadline() const {
  if (!began_at_) return std::nullopt;
  if (!input_closed_) return GraceFrom() + times_.grace / 2;
  Instant save_ends = grace_from_ + times_.longest_write;
  if (awaited_since_) save_ends = std::min(save_ends, *awaited_since_ + kLongestAwaitedSave);
  save_ends = std::max(save_ends, grace_from_ + times_.grace);
  return std::max(NextSignalIfQuiet(), std::min(wrote_at_ + times_.patience(), save_ends));
}

Instant StopPlan::NextSignalIfQuiet() const {
  const Instant grace_ends = GraceFrom() + times_.grace;
  const bool replaces = cause_ == Cause::kReplacement;
  if (terminated_at_)
    return std::max(grace_ends, *terminated_at_ + (replaces ? times_.grace - times_.patience()
                                                            : times_.patience()));
  if (signalled_) return grace_ends;
  return std::max(busy_until_, replaces ? *began_at_ + times_.patience() : grace_ends);
}

Instant StopPlan::GraceFrom() const {
  return writing_ ? *began_at_ + times_.longest_write : grace_from_;
}

}  // namespace understudy
