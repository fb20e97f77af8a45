// What the simulated peers share: virtual time, chance, and the way to the core.
#pragma once

#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "core/event.h"
#include "core/wire/decoder.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/testing/sim/world/random.h"
#include "shells/testing/sim/world/scenario.h"

namespace understudy::sim {

// How often each noteworthy thing happened, by name.
using Tally = std::map<std::string, uint64_t>;

class World {
 public:
  explicit World(uint64_t seed) : random_(seed), scenario_(DrawScenario(random_)) {}

  Random& random() { return random_; }
  const Scenario& scenario() const { return scenario_; }
  Instant now() const { return now_; }
  Tally& tally() { return tally_; }

  // Whether faults have stopped.
  bool calm() const { return now_ >= Instant(scenario_.length); }
  Duration UntilCalm() const { return calm() ? 0s : Instant(scenario_.length) - now_; }

  // Whether this fault happens now.
  bool Strikes(Fault fault);

  // The short delay of anything that works; often none, so that things coincide.
  Duration Latency();

  // A delay of any size, which is over when faults stop.
  Duration Stall();

  // Returns false if another worker holds it.
  bool TakePort(WorkerId worker) {
    if (!port_holder_) port_holder_ = worker;
    return port_holder_ == worker;
  }
  void ReleasePort(WorkerId worker) {
    if (port_holder_ == worker) port_holder_.reset();
  }

  // A remote server refuses every request until the user has signed in, which they do in time.
  void LockOut();
  bool is_locked_out() const { return is_locked_out_; }

  // The results of the calls of the tool `probe`, by serial number: a file that outlives the
  // workers.
  std::multimap<uint64_t, std::string>& orders() { return orders_; }

  // Chores that fall due together are done in the order they were given.
  void After(Duration delay, std::function<void()> chore);
  Deadline NextChore() const;
  void DoNextChore();
  void AdvanceTo(Instant instant);

  // The core learns of it once the present chore is done, and before the next.
  void Emit(Event::What what) { emitted_.push_back({now_, std::move(what)}); }
  std::optional<Event> TakeEvent();

  // A peer's line as a shell would report it, cut down to its outline if it is over the limit.
  Line Receive(Decoder::Source source, std::string_view text);

  // A line of the core's, as a peer reads it.
  Line Parse(std::string_view text) { return worker_decoder_.Decode(text); }

 private:
  Random random_;
  Scenario scenario_;
  Instant now_{};
  Tally tally_;
  std::multimap<uint64_t, std::string> orders_;
  std::optional<WorkerId> port_holder_;
  bool is_locked_out_ = false;
  std::multimap<Instant, std::function<void()>> chores_;
  std::deque<Event> emitted_;
  Decoder client_decoder_{Decoder::Source::kClient};
  Decoder worker_decoder_{Decoder::Source::kWorker};
};

}  // namespace understudy::sim
