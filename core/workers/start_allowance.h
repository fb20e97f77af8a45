// How long a new worker may take. A start that ran out of time gets twice as long the next time, so
// that a slow one, such as a download, is not begun again for ever.
#pragma once

#include <algorithm>

#include "core/base/units.h"

namespace understudy {

class StartAllowance {
 public:
  Timeout Given(Timeout usual) const { return usual ? Timeout(*usual * factor_) : std::nullopt; }

  void OnTimedOut() { factor_ = std::min(2 * factor_, kLargestFactor); }
  void OnStarted(Duration taken, Timeout usual) {
    if (taken < usual) factor_ = 1;
  }

  void Carry(auto& field) { field("factor", factor_); }

 private:
  static constexpr int kLargestFactor = 64;

  int factor_ = 1;
};

}  // namespace understudy
