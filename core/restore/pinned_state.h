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
  };

  // Returns false if the session was pinned already. The first cause stands.
  bool PinTo(WorkerId worker, std::string cause) {
    if (pin_) return false;
    pin_ = {worker, std::move(cause)};
    return true;
  }
  // Returns the pin, if it was to `worker`.
  std::optional<Pin> Release(WorkerId worker) {
    return pin_ && pin_->worker == worker ? std::exchange(pin_, std::nullopt) : std::nullopt;
  }
  const std::optional<Pin>& pin() const { return pin_; }

  // Pinned or journaled state is gone, and a tool call must fail to say so.
  void OnLoss(std::string what) { untold_loss_ = std::move(what); }
  bool has_untold_loss() const { return untold_loss_.has_value(); }
  std::optional<std::string> TakeLoss() { return std::exchange(untold_loss_, std::nullopt); }

 private:
  std::optional<Pin> pin_;
  std::optional<std::string> untold_loss_;
};

}  // namespace understudy
