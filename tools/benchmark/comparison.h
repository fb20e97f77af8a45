// The measures that any process between a client and a server can be put to.
#pragma once

#include <string>
#include <vector>

#include "tools/benchmark/processes.h"

namespace understudy::bench {

struct Contender {
  std::string name;
  Words command;  // With the server's.
};

struct Measure {
  std::string name;
  std::string unit;
  int decimals;
  std::vector<double> values;  // One for each contender.
  std::vector<double> ratios;  // To the floor; empty where they would mean nothing.
};

// The place of the direct connection, and of the floor, among the contenders.
inline constexpr size_t kDirect = 0;
inline constexpr size_t kFloor = 1;

// Each round starts every contender anew, and they take short turns, so that a change in the
// machine's pace falls on all alike. A value is the median over all turns. A ratio is taken within
// each turn, and is the median of those.
std::vector<Measure> Compare(const std::vector<Contender>& contenders, int rounds);

// In Markdown.
std::string Tabulate(const std::vector<Contender>& contenders,
                     const std::vector<Measure>& measures);

}  // namespace understudy::bench
