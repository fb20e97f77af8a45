// The people who change the server under a session: a developer who saves and builds, and an
// operator who publishes releases and asks for rollovers.
#pragma once

#include <optional>
#include <vector>

#include "core/base/release.h"
#include "shells/testing/sim/world/generation.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

class Publisher {
 public:
  explicit Publisher(World& world);

  // Spreads the scenario's changes over the time until faults stop.
  void Start();

  void RunBuild();
  void SignalBuild(Signal signal);
  void ReadChannel();

  // What a worker that starts now would run. Once faults stop, every generation is sound.
  Generation GenerationFor(const std::optional<Release>& release) const;

 private:
  void Change(Flaw flaw);
  void RequestRollover();
  void EndBuild(uint64_t build, event::BuildFinished outcome);
  Flaw DrawFlaw();

  World& world_;
  std::vector<Generation> generations_{Generation{}};
  Ticket last_ticket_{};
  uint64_t builds_ = 0;
  std::optional<uint64_t> building_;
};

}  // namespace understudy::sim
