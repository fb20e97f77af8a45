// Times and sizes, and how people write them.
#pragma once

#include <chrono>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace understudy {

using namespace std::chrono_literals;

using Duration = std::chrono::microseconds;

// Time since the session began. It has no now(): every event brings the time with it.
struct SessionClock {
  using duration = Duration;
};
using Instant = std::chrono::time_point<SessionClock>;

// When something must happen; empty for never.
using Deadline = std::optional<Instant>;

// How long something may take; empty for no limit.
using Timeout = std::optional<Duration>;

template <typename Time>
std::optional<Time> After(Time start, Timeout timeout) {
  if (!timeout) return std::nullopt;
  return start + *timeout;
}

template <typename Time>
bool IsDue(const std::optional<Time>& deadline, Time now) {
  return deadline && *deadline <= now;
}

inline Deadline Earliest(Deadline one, Deadline other) {
  return one && (!other || *one < *other) ? one : other;
}

// Moves `deadline` forward to `other` if that comes sooner.
template <typename Time>
void KeepEarliest(std::optional<Time>& deadline, const std::optional<Time>& other) {
  if (other && (!deadline || *other < *deadline)) deadline = other;
}

struct ByteCount {
  uint64_t value = 0;

  ByteCount& operator+=(ByteCount other) { return *this = {value + other.value}; }
  ByteCount& operator-=(ByteCount other) { return *this = {value - other.value}; }
  friend ByteCount operator+(ByteCount left, ByteCount right) { return left += right; }
  friend ByteCount operator-(ByteCount left, ByteCount right) { return left -= right; }
  friend auto operator<=>(ByteCount, ByteCount) = default;
};

constexpr ByteCount Kibibytes(uint64_t count) { return {count << 10U}; }
constexpr ByteCount Mebibytes(uint64_t count) { return {count << 20U}; }

// Reads "500ms", "1.5s", "5m", "2h", "1d" or "0". Empty for anything else, or for more than a year.
std::optional<Duration> ParseDuration(std::string_view text);

// Reads "64MiB", "64M" (the same), "10kB" or a bare number of bytes. Empty for anything else, or
// for over 1 TiB.
std::optional<ByteCount> ParseSize(std::string_view text);

// The shortest exact spelling that the parsers above read back.
std::string Spell(Duration duration);
std::string Spell(ByteCount size);

}  // namespace understudy
