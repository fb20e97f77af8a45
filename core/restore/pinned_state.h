// State in the server's memory that no successor can be given, and the news of its loss.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "core/base/ids.h"

namespace understudy {

class PinnedState {
 public:
  struct Pin {
    WorkerId worker;
    std::string cause;
    bool until_checkpoint = false;  // It stands in for one that we could not get.
  };

  // Returns false if the session was pinned already. The first cause stands, unless it may pass.
  bool PinTo(Pin pin) {
    if (pin_ && (pin.until_checkpoint || !pin_->until_checkpoint)) return false;
    pin_ = std::move(pin);
    return true;
  }
  void OnCheckpoint() {
    if (pin_ && pin_->until_checkpoint) pin_.reset();
  }
  // Returns the pin, if it was to `worker`.
  std::optional<Pin> Release(WorkerId worker) {
    return pin_ && pin_->worker == worker ? std::exchange(pin_, std::nullopt) : std::nullopt;
  }
  const std::optional<Pin>& pin() const { return pin_; }

  // Pinned or journaled state is gone, and a tool call must fail to say so.
  void OnLoss(std::string what) {
    untold_loss_ = std::move(what);
    ++losses_;
  }
  bool has_untold_loss() const { return untold_loss_.has_value(); }
  std::optional<std::string> TakeLoss() {
    ++losses_;
    return std::exchange(untold_loss_, std::nullopt);
  }

  // Rises with each loss, and each telling of one.
  uint32_t losses() const { return losses_; }

 private:
  std::optional<Pin> pin_;
  std::optional<std::string> untold_loss_;
  uint32_t losses_ = 0;
};

}  // namespace understudy
