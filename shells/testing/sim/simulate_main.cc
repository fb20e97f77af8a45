// Simulates sessions from consecutive seeds. Exits 1 if one of them breaks a law, and writes the
// shrunk trace of the first that does.
#include <charconv>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string_view>
#include <vector>

#include "shells/testing/sim/simulator.h"
#include "shells/testing/sim/transcript.h"

namespace understudy::sim {
namespace {

constexpr std::string_view kUsage = R"(Usage: simulate [--seed N] [--sessions N] [--verbose]

  --seed N      The first seed (default 1)
  --sessions N  How many seeds to run (default 1 with --seed, else 10000)
  --verbose     Print every step of every session
)";

struct Options {
  std::optional<uint64_t> seed;
  std::optional<uint64_t> sessions;
  bool verbose = false;
};

std::optional<Options> ParseOptions(const std::vector<std::string_view>& words) {
  Options options;
  for (size_t at = 0; at < words.size(); ++at) {
    if (words[at] == "--verbose") {
      options.verbose = true;
      continue;
    }
    if ((words[at] != "--seed" && words[at] != "--sessions") || at + 1 == words.size()) return {};
    uint64_t& number = (words[at] == "--seed" ? options.seed : options.sessions).emplace();
    const std::string_view digits = words[++at];
    const char* const end = digits.data() + digits.size();
    const auto parsed = std::from_chars(digits.data(), end, number);
    if (parsed.ec != std::errc() || parsed.ptr != end) return {};
  }
  return options;
}

int Main(const Options& options) {
  const uint64_t sessions = options.sessions.value_or(options.seed ? 1 : 10000);
  uint64_t steps = 0;
  uint64_t failures = 0;
  Tally tally;
  for (uint64_t count = 0; count < sessions; ++count) {
    const uint64_t seed = options.seed.value_or(1) + count;
    const Run run = Simulate(seed);
    steps += run.events.size();
    for (const auto& [name, times] : run.tally) tally[name] += times;
    if (options.verbose) std::cout << Transcript(run.settings, run.events, run.events.size());
    if (!run.violation) continue;
    // The first failure is told in full, and the rest are listed.
    if (failures++ == 0) {
      std::cout << DescribeFailure(seed, run);
    } else {
      std::cout << "seed " << seed << ": " << Describe(*run.violation) << '\n';
    }
  }
  for (const auto& [name, times] : tally) std::cout << times << '\t' << name << '\n';
  std::cout << sessions << " sessions, " << steps << " steps, " << failures << " failed\n";
  return failures == 0 ? 0 : 1;
}

}  // namespace
}  // namespace understudy::sim

int main(int argc, char** argv) {
  const auto options = understudy::sim::ParseOptions({argv + 1, argv + argc});
  if (options) return understudy::sim::Main(*options);
  std::cerr << understudy::sim::kUsage;
  return 2;
}
