#include "tools/benchmark/comparison.h"

#include <algorithm>
#include <deque>
#include <functional>
#include <numeric>
#include <random>
#include <thread>

#include "core/base/text.h"
#include "tools/benchmark/client.h"

namespace understudy::bench {
namespace {

constexpr auto kRest = std::chrono::milliseconds(600);  // Long enough for memory to be given back.
constexpr int kTurns = 10;
constexpr int kWarmUp = 2000;
constexpr int kRoundTrips = 500;
constexpr int kPipelined = 4000;
constexpr int kInFlight = 16;
constexpr int kLargeCalls = 5;
constexpr size_t kLargeResult = 900'000;

// What each contender showed of one measure, turn by turn.
class Samples {
 public:
  explicit Samples(size_t contenders) : of_(contenders) {}

  template <typename MeasureContender>
  void TakeTurns(int turns, const MeasureContender& measure) {
    std::vector<size_t> order(of_.size());
    std::iota(order.begin(), order.end(), 0);
    for (int turn = 0; turn < turns; ++turn) {
      // What one leaves running, such as a garbage collector, must not always fall on the same
      // next.
      std::shuffle(order.begin(), order.end(), random_);
      for (const size_t i : order) of_[i].push_back(measure(i));
    }
  }

  std::vector<double> Medians() const {
    std::vector<double> medians(of_.size());
    std::transform(of_.begin(), of_.end(), medians.begin(), Median);
    return medians;
  }

  std::vector<double> MedianRatios() const {
    Samples ratios = *this;
    for (std::vector<double>& own : ratios.of_) {
      std::transform(own.begin(), own.end(), of_[kFloor].begin(), own.begin(), std::divides());
    }
    return ratios.Medians();
  }

 private:
  std::vector<std::vector<double>> of_;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace

std::vector<Measure> Compare(const std::vector<Contender>& contenders, int rounds) {
  const Samples none(contenders.size());
  Samples round_trip = none;
  Samples rate = none;
  Samples large = none;
  Samples rested = none;
  Samples start = none;
  Samples anonymous = none;
  for (int round = 0; round < rounds; ++round) {
    start.TakeTurns(kTurns,
                    [&](size_t i) { return Client(contenders[i].command).start_seconds() * 1e3; });
    std::deque<Client> clients;
    for (const Contender& contender : contenders) {
      clients.emplace_back(contender.command).RoundTripSeconds(kWarmUp);
    }
    round_trip.TakeTurns(kTurns,
                         [&](size_t i) { return clients[i].RoundTripSeconds(kRoundTrips) * 1e6; });
    rate.TakeTurns(kTurns,
                   [&](size_t i) { return clients[i].CallsPerSecond(kPipelined, kInFlight); });
    anonymous.TakeTurns(
        1, [&](size_t i) { return FootprintOf(clients[i].pid()).anonymous_mebibytes; });
    large.TakeTurns(kTurns, [&](size_t i) {
      return clients[i].RoundTripSeconds(kLargeCalls, kLargeResult) * 1e3;
    });
    rested.TakeTurns(1, [&](size_t i) {
      std::this_thread::sleep_for(kRest);
      return clients[i].RoundTripSeconds(1, kLargeResult) * 1e3;
    });
  }
  return {
      {"Round trip, 200-byte result", " µs", 1, round_trip.Medians(), round_trip.MedianRatios()},
      {"Calls per second, 16 in flight", "", 0, rate.Medians(), rate.MedianRatios()},
      {"900 kB result full of escapes", " ms", 2, large.Medians(), large.MedianRatios()},
      {"One such result, after a rest", " ms", 2, rested.Medians(), rested.MedianRatios()},
      {"Start to the first answer", " ms", 1, start.Medians(), start.MedianRatios()},
      {"Anonymous memory", " MiB", 1, anonymous.Medians(), {}}};
}

std::string Tabulate(const std::vector<Contender>& contenders,
                     const std::vector<Measure>& measures) {
  std::string table = "| Measure |";
  std::string rule = "|---|";
  for (const Contender& contender : contenders) {
    table += Cat(" ", contender.name, " |");
    rule += "---|";
  }
  table += Cat("\n", rule, "\n");
  for (const Measure& measure : measures) {
    table += Cat("| ", measure.name, " |");
    for (size_t i = 0; i < contenders.size(); ++i) {
      table += Cat(" ", Fixed(measure.values[i], measure.decimals), measure.unit);
      if (!measure.ratios.empty() && i > kFloor)
        table += Cat(" (", Fixed(measure.ratios[i], 2), " x)");
      table += " |";
    }
    table += "\n";
  }
  return table;
}

}  // namespace understudy::bench
