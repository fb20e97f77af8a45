#include "core/restore/checkpoints.h"

#include <utility>

#include "core/base/check.h"

namespace understudy {

void Checkpoints::OnChanged(WorkerId worker) {
  changed_in_ = worker;
  wanted_ = true;
  if (asked_) asked_->overtaken = true;
}

bool Checkpoints::TakeTurnToAsk(WorkerId worker, Instant now) {
  if (!wanted_ || asked_ || unable_ == worker) return false;
  wanted_ = false;
  asked_ = {worker, now + kPatience};
  return true;
}

void Checkpoints::OnTaken() {
  UNDERSTUDY_CHECK(asked_);
  if (!asked_->overtaken) changed_in_.reset();
  asked_.reset();
}

void Checkpoints::OnFailed(bool for_good) {
  UNDERSTUDY_CHECK(asked_);
  if (for_good) unable_ = asked_->worker;
  asked_.reset();
}

bool Checkpoints::Expire(Instant now, bool is_excused) {
  if (!IsDue(deadline(), now)) return false;
  asked_->due = is_excused ? Deadline(now + kPatience) : std::nullopt;
  return !is_excused;
}

bool Checkpoints::Release(WorkerId worker) {
  return std::exchange(*this, {}).changed_in_ == worker;
}

}  // namespace understudy
