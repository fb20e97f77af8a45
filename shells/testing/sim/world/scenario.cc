#include "shells/testing/sim/world/scenario.h"

namespace understudy::sim {
namespace {

using Opening = Scenario::Opening;
using Ending = Scenario::Ending;

void DrawTimeouts(Random& random, Settings& settings) {
  settings.request_timeout = random.OneOf<Timeout>({std::nullopt, std::nullopt, 300ms, 60s});
  settings.startup_timeout = random.OneOf<Timeout>({30s, 30s, 30s, 2s, 2s, std::nullopt});
  settings.cancel_grace = random.OneOf<Timeout>({10s, 100ms});
  settings.hang_timeout = random.OneOf<Timeout>({2min, 2min, 1s, std::nullopt});
  settings.write_timeout = random.OneOf<Timeout>({std::nullopt, std::nullopt, 200ms, 5s});
  settings.drain_timeout = random.OneOf<Timeout>({5s, 5s, 50ms, std::nullopt});
  settings.stop_grace = random.OneOf<Duration>({10s, 2s, 20ms, 0s});
}

void DrawLimits(Random& random, Settings& settings) {
  settings.max_replays = random.OneOf({1, 1, 0, 3});
  settings.max_in_flight = random.OneOf<size_t>({1024, 1024, 1024, 8, 2});
  settings.max_queue = random.OneOf<size_t>({1024, 1024, 1024, 8, 2});
  if (random.Percent(70)) settings.max_frame = Kibibytes(4);
  if (settings.max_frame == Kibibytes(4) && random.Percent(20)) {
    settings.max_retained = Kibibytes(8);
  }
}

void DrawOptions(Random& random, Settings& settings) {
  if (random.Percent(15)) settings.overrides.no_replay = {random.OneOf({"re*", " RE* ", "open"})};
  if (random.Percent(15)) settings.overrides.replay = {"send"};
  if (random.Percent(15)) settings.overrides.journal = {{"put", ""}};
  settings.notices = random.Percent(85);
  settings.forward_stderr = random.Percent(85);
  settings.agent_tools = random.Percent(10);
  settings.private_output = random.Percent(10);
  if (random.Percent(10)) {
    settings.strict_cancellation = true;
    settings.failures = {true, -32097, -32098, -32097};
  }
}

void DrawRollovers(Random& random, Scenario& scenario) {
  Settings& settings = scenario.settings;
  scenario.rollovers = random.OneOf<size_t>({0, 1, 3, 6});
  const uint64_t source = random.Below(4);
  settings.watches = source < 2;
  settings.builds = source == 1;
  settings.follows_channel = source == 2;
  settings.exclusive = !scenario.gentle && random.Percent(15);
  settings.container = !scenario.gentle && random.Percent(8);
  settings.stateless = random.Percent(25);
  using Store = Scenario::Store;
  settings.confines = scenario.gentle || random.Percent(90);
  scenario.declares_all = random.Percent(25);
  if (!settings.stateless && !scenario.declares_all) {
    scenario.store = random.OneOf(
        {Store::kSavedOnWrite, Store::kSavedAtExit, Store::kSavedAlways, Store::kSavedByChild});
    scenario.migrates = random.Percent(30);
  }
  settings.standby = !settings.exclusive && random.Percent(20);
  settings.remembers = random.Percent(70);
  settings.lazy = random.Percent(25);
  settings.runs_on_stop = random.Percent(20);
  scenario.complains = random.Percent(20);
  if (scenario.complains)
    settings.restart_on.Add(random.OneOf({"connection (closed|lost)", "lost|^no"}));
  if (random.Percent(20)) settings.max_memory = Mebibytes(random.OneOf({500, 500, 10}));
  scenario.holds_port = !scenario.gentle && random.Percent(10);
  scenario.broken_at_first = !scenario.gentle && random.Percent(12);
  if (!scenario.gentle && !settings.standby && random.Percent(20)) {
    settings.idle_stop = random.OneOf<Duration>({100ms, 5s, 1min});
  }
}

// Without the options that need a process.
void MakeRemote(Scenario& scenario) {
  Settings& settings = scenario.settings;
  settings.remote = true;
  settings.watches = settings.builds = settings.follows_channel = settings.exclusive =
      settings.container = settings.standby = settings.runs_on_stop = false;
  settings.max_memory.reset();
  scenario.store = Scenario::Store::kNone;
  scenario.holds_port = scenario.migrates = false;
}

void DrawFaults(Random& random, Scenario& scenario) {
  for (uint64_t& rate : scenario.faults_per_mille) {
    rate = random.OneOf<uint64_t>({0, 0, 0, 15, 40, 150});
  }
  scenario.faults_per_mille[static_cast<size_t>(Fault::kCrash)] =
      random.OneOf<uint64_t>({0, 5, 15, 30, 100});
  scenario.ending = random.OneOf({Ending::kAtRest, Ending::kAtRest, Ending::kAtRest,
                                  Ending::kAtRest, Ending::kInputEnds, Ending::kSignal});
}

}  // namespace

Scenario DrawScenario(Random& random) {
  Scenario scenario;
  scenario.gentle = random.Percent(12);
  scenario.opening =
      random.OneOf({Opening::kHandshake, Opening::kHandshake, Opening::kHandshake,
                    Opening::kDiscoverThenHandshake, Opening::kHasty, Opening::kCurt,
                    Opening::kNone, Opening::kModern, Opening::kModern, Opening::kModern});
  scenario.version =
      scenario.modern()
          ? "2026-07-28"
          : random.OneOf({"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", "2025-11-25"});
  scenario.length = random.OneOf<Duration>({200ms, 3s, 3s, 40s, 6min, 25min});
  scenario.client_moves = random.OneOf<size_t>({6, 20, 50});
  scenario.page_size = random.OneOf<size_t>({100, 100, 8, 5});
  scenario.pipe_capacity = random.OneOf<uint64_t>({65536, 65536, 300});
  scenario.asks_for_roots = !scenario.modern() && random.Percent(30);
  scenario.single_threaded = random.Percent(20);
  scenario.uses_batches = random.Percent(25);
  scenario.uses_pins = random.Percent(25);
  scenario.uses_checkpoints = random.Percent(35);
  scenario.lacks_our_methods = random.Percent(15);
  scenario.uses_context = random.Percent(30);
  scenario.uses_tasks = random.Percent(40);
  scenario.is_taken_up = random.Percent(5);
  scenario.settings.turns = random.Percent(70);
  scenario.has_rival = scenario.settings.turns && random.Percent(20);
  DrawRollovers(random, scenario);
  if (random.Percent(20)) MakeRemote(scenario);
  if (scenario.gentle) return scenario;
  DrawTimeouts(random, scenario.settings);
  DrawLimits(random, scenario.settings);
  DrawOptions(random, scenario.settings);
  DrawFaults(random, scenario);
  // Only a client whose ids are all numbers leaves no doubt which call is meant.
  scenario.stringifies_ids =
      scenario.faults_per_mille[static_cast<size_t>(Fault::kClientOddIds)] == 0 &&
      random.Percent(15);
  scenario.ignores_discovery = random.Percent(30);
  scenario.logs_in = !scenario.modern() && random.Percent(10);
  return scenario;
}

}  // namespace understudy::sim
