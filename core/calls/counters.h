// What has happened so far in a session, counted for operators. No decision depends on it.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>

#include "core/base/units.h"
#include "core/calls/failure.h"

namespace understudy {

// From the arrival of a tool's calls to their answers.
struct Latency {
  static constexpr std::array<Duration, 8> kBounds{1ms, 5ms, 25ms, 100ms, 500ms, 2s, 10s, 60s};

  uint64_t count = 0;
  uint64_t errors = 0;
  Duration total{};
  Duration longest{};
  std::array<uint64_t, kBounds.size()> within{};  // Each call counts under its least bound.

  void Carry(auto& field) {
    field("count", count);
    field("errors", errors);
    field("total", total);
    field("longest", longest);
    field("within", within);
  }
  bool operator==(const Latency&) const = default;
};

struct Counters {
  // Past a limit of names, the rest count together under the empty one.
  void RecordToolCall(const std::string& tool, Duration taken, bool is_error);

  uint64_t calls = 0;
  uint64_t cancelled = 0;
  uint64_t replayed = 0;
  uint64_t resent_unread = 0;
  uint64_t workers_started = 0;
  uint64_t workers_lost = 0;
  uint64_t unhealthy_workers = 0;
  uint64_t rollovers = 0;
  uint64_t rejections = 0;
  uint64_t dropped_frames = 0;
  uint64_t noise_lines = 0;
  std::map<Failure::Reason, uint64_t> failures;
  std::map<std::string, Latency> latency;

  void Carry(auto& field) {
    field("calls", calls);
    field("cancelled", cancelled);
    field("replayed", replayed);
    field("resent_unread", resent_unread);
    field("workers_started", workers_started);
    field("workers_lost", workers_lost);
    field("unhealthy_workers", unhealthy_workers);
    field("rollovers", rollovers);
    field("rejections", rejections);
    field("dropped_frames", dropped_frames);
    field("noise_lines", noise_lines);
    field("failures", failures);
    field("latency", latency);
  }
  bool operator==(const Counters&) const = default;
};

}  // namespace understudy
