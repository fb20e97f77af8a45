// One HTTP request that we serve, and its response. Numbered from 1, and never reused.

#pragma once

#include <cstdint>

namespace understudy {

enum class ExchangeId : uint64_t {};

}  // namespace understudy
