#include "tools/benchmark/supervision.h"

#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <list>
#include <stdexcept>
#include <thread>

#include "core/base/text.h"
#include "core/base/units.h"

namespace understudy::bench {
namespace {

constexpr Duration kIdleTime = 5s;
constexpr Duration kTimeToSettle = 1500ms;
constexpr const char* kOneSecond = "1000";

template <typename Sample>
double MedianOf(int count, const Sample& sample) {
  std::vector<double> values(count);
  std::generate(values.begin(), values.end(), sample);
  return Median(std::move(values));
}

uint64_t WakeUpsWhileIdle(const Programs& programs) {
  Client client(programs.Supervised({"--watch", programs.scratch_folder + "/watched"}));
  client.Call();
  std::this_thread::sleep_for(kTimeToSettle);
  const uint64_t before = FootprintOf(client.pid()).context_switches;
  std::this_thread::sleep_for(kIdleTime);
  return FootprintOf(client.pid()).context_switches - before;
}

// The stream is the same in both, so that only the number in flight differs.
double CostWithManyInFlight(const Programs& programs) {
  constexpr int kCalls = 30'000;
  constexpr int kFew = 16;
  constexpr int kMany = 1000;
  Client client(programs.Supervised());
  client.CallsPerSecond(kCalls, kFew);
  const double few = client.CallsPerSecond(kCalls, kFew);
  client.Park(kMany - kFew);
  return few / client.CallsPerSecond(kCalls, kFew);
}

double CostPerByteOfHugeFrames(const Programs& programs) {
  Client client(programs.Supervised());
  const double large = client.RoundTripSeconds(31, Mebibytes(1).value);
  return client.RoundTripSeconds(5, Mebibytes(32).value) / 32 / large;
}

double MemoryAfterHugeFrame(const Programs& programs) {
  Client client(programs.Supervised());
  client.Call(Mebibytes(32).value);
  std::this_thread::sleep_for(kTimeToSettle);
  return FootprintOf(client.pid()).anonymous_mebibytes;
}

// The server needs a second, so an answer that is quicker came from memory.
std::string CostOfALazySession(const Programs& programs, int rounds) {
  const Words command = programs.Supervised({"--lazy"}, {kOneSecond});
  Client(command).Call();
  const double seconds = MedianOf(rounds, [&] { return Client(command).listed_seconds(); });
  const Client unused(command);
  return Cat(Fixed(seconds * 1e3, 1), " ms, ",
             Fixed(FootprintOf(unused.pid()).anonymous_mebibytes, 1), " MiB");
}

std::string CostOfASharedCall(const Programs& programs, int rounds) {
  Client floor({programs.relay, programs.server});
  Client window(programs.Supervised({"--share"}));
  std::vector<double> seconds;
  const double ratio = MedianOf(10 * rounds, [&] {
    return seconds.emplace_back(window.RoundTripSeconds(500)) / floor.RoundTripSeconds(500);
  });
  return Cat(Fixed(Median(seconds) * 1e6, 1), " µs (", Fixed(ratio, 2), " x the floor)");
}

std::string MemoryOfTenWindows(const Programs& programs) {
  std::list<Client> windows;
  std::vector<double> totals;
  while (windows.size() < 10) {
    const pid_t server = windows.emplace_back(programs.Supervised({"--share"})).Call();
    double total = FootprintOf(ParentOf(server)).anonymous_mebibytes;
    for (const Client& window : windows) total += FootprintOf(window.pid()).anonymous_mebibytes;
    totals.push_back(total);
  }
  return Cat(Fixed(totals.back(), 1), " MiB (", Fixed((totals.back() - totals.front()) / 9, 1),
             " MiB for each further one)");
}

double RecoverySeconds(const Words& command, Duration rest) {
  Client client(command);
  return MedianOf(3, [&] {
    std::this_thread::sleep_for(rest);
    return KillAndCall(client);
  });
}

// Keeps calling while an operator's command runs. Returns the longest call's seconds.
double CallThrough(const Programs& programs, const std::string& name, Client& client) {
  const pid_t command =
      Spawn({programs.understudy, name, std::to_string(client.pid())}, -1, -1, Core::kAnyOther);
  double longest = 0;
  int status = 0;
  while (waitpid(command, &status, WNOHANG) == 0) {
    const Stopwatch call;
    client.Call();
    longest = std::max(longest, call.seconds());
  }
  if (status != 0) throw std::runtime_error(name + " failed");
  return longest;
}

double LongestPause(const Programs& programs, int rollovers) {
  Client client(programs.Supervised({"--stateless"}));
  double longest = 0;
  for (int i = 0; i < rollovers; ++i)
    longest = std::max(longest, CallThroughRollover(programs, client));
  return longest;
}

// Two copies that differ by a byte take turns at being the installed one.
double LongestPauseOfUpgrades(const Programs& programs, int upgrades) {
  namespace fs = std::filesystem;
  const std::string installed = programs.scratch_folder + "/installed";
  for (const char* build : {".0", ".1"}) {
    fs::copy_file(programs.understudy, installed + build);
    fs::permissions(installed + build, fs::perms::owner_all);
  }
  std::ofstream(installed + ".1", std::ios::app) << '+';
  fs::create_hard_link(installed + ".0", installed);
  Client client({installed, "--", programs.server});
  client.UseWrites();
  const pid_t worker = client.Call();
  double longest = 0;
  for (int i = 1; i <= upgrades; ++i) {
    fs::remove(installed);
    fs::create_hard_link(Cat(installed, ".", i % 2), installed);
    longest = std::max(longest, CallThrough(programs, "upgrade", client));
  }
  if (client.Call() != worker) throw std::runtime_error("an upgrade lost the worker");
  return longest;
}

double PauseAfterWrite(const Programs& programs) {
  Client client(programs.Supervised({}, {kOneSecond}));
  client.UseWrites();
  return MedianOf(3, [&] { return CallThroughRollover(programs, client); });
}

double TwoStartsAndAStop(const Programs& programs) {
  return MedianOf(3, [&] {
    const Stopwatch all;
    const double first_start = Client({programs.server, kOneSecond}).start_seconds();
    return all.seconds() + first_start;
  });
}

// The difference between two sessions, so that the start and the end cancel out.
int64_t InstructionsOfACall(const Programs& programs) {
  constexpr int kCalls = 2000;
  const auto count = [&](int calls) {
    const std::string stem = programs.scratch_folder + "/callgrind.";
    pid_t pid = 0;
    {
      // The history is written by the clock, which would make the count vary.
      Client client(
          Words{"valgrind", "--tool=callgrind", Cat("--callgrind-out-file=", stem, "%p")} +
          programs.Supervised({"--no-history"}));
      client.RoundTripSeconds(calls);
      pid = client.pid();
    }
    std::ifstream profile(Cat(stem, pid));
    for (std::string word; profile >> word;) {
      if (int64_t total = 0; word == "totals:" && profile >> total) return total;
    }
    throw std::runtime_error("callgrind has left no count");
  };
  return (count(2 * kCalls) - count(kCalls)) / kCalls;
}

}  // namespace

double KillAndCall(Client& client) {
  const pid_t victim = client.Call();
  const Stopwatch recovering;
  kill(victim, SIGKILL);
  while (client.Call() == victim) {
  }
  return recovering.seconds();
}

double CallThroughRollover(const Programs& programs, Client& client) {
  const pid_t before = client.Call();
  const double longest = CallThrough(programs, "rollover", client);
  if (client.Call() == before) throw std::runtime_error("a rollover kept the worker");
  return longest;
}

std::string MeasureSupervision(const Programs& programs, int rounds) {
  const double slow_start = MedianOf(3, [&] {
    return Client({programs.server, kOneSecond}).start_seconds();
  });
  const auto against_slow_start = [&](double seconds) {
    return Cat(Fixed(seconds * 1e3, 1), " ms (", Fixed(seconds / slow_start, 3), " x its start)");
  };
  std::string table = "| Measure | understudy |\n|---|---|\n";
  const auto add = [&](std::string_view measure, std::string_view value) {
    table += Cat("| ", measure, " | ", value, " |\n");
  };
  add("Instructions of one call, by callgrind", Cat(InstructionsOfACall(programs)));
  add(Cat("Wake-ups in ", Spell(kIdleTime), " of idling, with `--watch` and admin on"),
      Cat(WakeUpsWhileIdle(programs)));
  add("With `--lazy`: start to the list of tools, and anonymous memory",
      CostOfALazySession(programs, rounds));
  add("With `--share`: a round trip", CostOfASharedCall(programs, rounds));
  add("With `--share`: anonymous memory of ten windows and their hub",
      MemoryOfTenWindows(programs));
  add("Cost per call with 1,000 in flight, against 16",
      Fixed(MedianOf(rounds, [&] { return CostWithManyInFlight(programs); }), 2) + " x");
  add("Cost per byte at 32 MiB, against 1 MiB",
      Fixed(MedianOf(rounds, [&] { return CostPerByteOfHugeFrames(programs); }), 2) + " x");
  add("Anonymous memory after a 32 MiB result", Fixed(MemoryAfterHugeFrame(programs), 1) + " MiB");
  add("Kill to the next answer, of a server that starts at once",
      Fixed(RecoverySeconds(programs.Supervised(), 0s) * 1e3, 1) + " ms");
  add("The same, of a server that needs 1 s",
      against_slow_start(RecoverySeconds(programs.Supervised({}, {kOneSecond}), 0s)));
  add("The same, with `--standby --stateless`",
      against_slow_start(RecoverySeconds(
          programs.Supervised({"--standby", "--stateless"}, {kOneSecond}), kTimeToSettle)));
  add(Cat("Longest pause in a stream of calls across ", rounds, " rollovers, with `--stateless`"),
      Fixed(LongestPause(programs, rounds) * 1e3, 1) + " ms");
  add(Cat("The same across ", rounds, " upgrades of understudy itself"),
      Fixed(LongestPauseOfUpgrades(programs, rounds) * 1e3, 1) + " ms");
  const double pause = PauseAfterWrite(programs);
  add("Pause of a rollover after a write, of a server that needs 1 s",
      Cat(Fixed(pause * 1e3, 1), " ms (", Fixed(pause / TwoStartsAndAStop(programs), 3),
          " x two starts and a stop)"));
  return table;
}

}  // namespace understudy::bench
