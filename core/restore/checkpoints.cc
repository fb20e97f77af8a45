#include "core/restore/checkpoints.h"

#include <utility>

#include "core/base/check.h"

namespace understudy {

void Checkpoints::OnChanged(WorkerId worker) {
  changed_in_ = worker;
  wanted_ = true;
  if (asked_) asked_->overtaken = true;
}

void Checkpoints::OnCancelled(WorkerId worker) {
  OnChanged(worker);
  has_cancelled_ = true;
}

void Checkpoints::OnNoneCancelled(WorkerId worker) {
  if (std::exchange(has_cancelled_, false)) OnChanged(worker);
}

void Checkpoints::Retry() {
  if (!asked_ && !unable_) wanted_ = retrying_ = true;
}

bool Checkpoints::TakeTurnToAsk(WorkerId worker, ByteCount offset, Instant now) {
  if (!wanted_ || asked_ || unable_ == worker) return false;
  wanted_ = false;
  asked_ = {worker, offset, now + kPatience};
  return true;
}

void Checkpoints::OnTaken() {
  UNDERSTUDY_CHECK(asked_);
  if (!asked_->overtaken) changed_in_.reset();
  taken_at_ = asked_->offset;
  retrying_ = false;
  asked_.reset();
}

void Checkpoints::OnFailed(bool for_good) {
  UNDERSTUDY_CHECK(asked_);
  if (for_good) unable_ = asked_->worker;
  retrying_ = false;
  asked_.reset();
}

bool Checkpoints::Expire(Instant now, bool is_excused) {
  if (!IsDue(deadline(), now)) return false;
  if (std::exchange(retrying_, false)) is_excused = false;
  asked_->due = is_excused ? Deadline(now + kPatience) : std::nullopt;
  return !is_excused;
}

bool Checkpoints::Release(WorkerId worker) {
  return std::exchange(*this, {}).changed_in_ == worker;
}

}  // namespace understudy
