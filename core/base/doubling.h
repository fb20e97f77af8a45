// Waits that double while something keeps failing, or stays as it is.
#pragma once

#include <algorithm>

#include "core/base/units.h"

namespace understudy {

struct Doubling {
  Duration first;
  Duration longest;

  // `last` is zero if there has been no wait yet.
  constexpr Duration After(Duration last) const { return std::clamp(2 * last, first, longest); }
};

}  // namespace understudy
