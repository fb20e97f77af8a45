#include "core/calls/counters.h"

#include <algorithm>

namespace understudy {
namespace {

constexpr size_t kMaxTools = 256;
constexpr size_t kMaxName = 128;

}  // namespace

void Counters::RecordToolCall(const std::string& tool, Duration taken, bool is_error) {
  auto place = latency.find(tool);
  if (place == latency.end()) {
    const bool fits = latency.size() < kMaxTools && tool.size() <= kMaxName;
    place = latency.try_emplace(fits ? tool : std::string()).first;
  }
  Latency& record = place->second;
  ++record.count;
  record.errors += is_error ? 1 : 0;
  record.total += taken;
  record.longest = std::max(record.longest, taken);
  const auto* bound =
      std::ranges::find_if(Latency::kBounds, [&](Duration most) { return taken <= most; });
  if (bound != Latency::kBounds.end()) ++record.within[bound - Latency::kBounds.begin()];
}

}  // namespace understudy
