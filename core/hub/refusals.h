// Counts the HTTP requests that are turned away, and says so in the log without flooding it.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/base/text.h"
#include "core/base/units.h"

namespace understudy::hub {

class Refusals {
 public:
  struct Tally {
    uint64_t count = 0;
    uint64_t logged = 0;  // The count at the last line.
    Instant quiet_until{};
  };

  // Returns the line for the log, if one is due. `why` holds nothing that the client has sent.
  std::optional<std::string> Add(int status, std::string_view why, Instant now) {
    constexpr Duration kQuiet = 10s;
    Tally& tally = by_status_[status];
    ++tally.count;
    if (now < tally.quiet_until) return std::nullopt;
    tally.quiet_until = now + kQuiet;
    const uint64_t unlogged = tally.count - 1 - std::exchange(tally.logged, tally.count);
    return Cat("refused a request with ", status, ": ", why,
               unlogged == 0 ? "" : Cat(" (and ", unlogged, " more since the last such line)"));
  }

  const std::map<int, Tally>& by_status() const { return by_status_; }

 private:
  std::map<int, Tally> by_status_;
};

}  // namespace understudy::hub
