// The one place that names the product's version.
#pragma once

#include <string_view>

namespace understudy {

inline constexpr std::string_view kProductVersion = "0.3.0";

}  // namespace understudy
