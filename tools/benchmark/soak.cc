#include "tools/benchmark/soak.h"

#include <thread>

#include "core/base/units.h"

namespace understudy::bench {
namespace {

constexpr int kStages = 5;
constexpr int kCyclesPerStage = 200;
constexpr int kCallsPerCycle = 1000;
constexpr int kSoakInFlight = 16;
constexpr double kToleratedGrowthMebibytes = 1;

// For gRPC to stop, and the last worker to go.
constexpr Duration kRestAfterStage = 3s;

}  // namespace

bool Soak(const Programs& programs, std::ostream& out) {
  Client client(programs.Supervised());
  std::vector<Footprint> footprints;
  out << "| Calls, at least | Kills, and rollovers | Anonymous memory | Descriptors "
         "|\n|---|---|---|---|\n";
  for (int cycle = 1; cycle <= kStages * kCyclesPerStage; ++cycle) {
    client.CallsPerSecond(kCallsPerCycle, kSoakInFlight);
    KillAndCall(client);
    CallThroughRollover(programs, client);
    if (cycle % kCyclesPerStage != 0) continue;
    std::this_thread::sleep_for(kRestAfterStage);
    const Footprint& now = footprints.emplace_back(FootprintOf(client.pid()));
    out << "| " << cycle * kCallsPerCycle << " | " << cycle << " | "
        << Fixed(now.anonymous_mebibytes, 1) << " MiB | " << now.descriptors << " |" << std::endl;
  }
  // By the end of the first stage, the rings of history are full.
  return footprints.back().descriptors <= footprints.front().descriptors &&
         footprints.back().anonymous_mebibytes <=
             footprints.front().anonymous_mebibytes + kToleratedGrowthMebibytes;
}

}  // namespace understudy::bench
