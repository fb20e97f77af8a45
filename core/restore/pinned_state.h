// State in the server's memory that no successor can be given.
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

    void Carry(auto& field) {
      field("worker", worker);
      field("cause", cause);
      field("until_checkpoint", until_checkpoint);
    }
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

  void Carry(auto& field) { field("pin", pin_); }

 private:
  std::optional<Pin> pin_;
};

}  // namespace understudy
