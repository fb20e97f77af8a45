// One simulated worker as a shell sees it: its pipes, its life and the many ways of its death.
// It keeps the promises that core/event.h makes of a worker's events.
#pragma once

#include <deque>
#include <functional>
#include <string>

#include "core/action.h"
#include "shells/testing/sim/world/disk.h"
#include "shells/testing/sim/world/server.h"
#include "shells/testing/sim/world/witness.h"
#include "shells/testing/sim/world/world.h"

namespace understudy::sim {

// Must outlive the world's chores.
class Process : private Server::Host {
 public:
  Process(World& world, Witness& witness, Disk& disk, WorkerId id, Generation generation,
          bool confined);

  void Send(const SharedText& line);
  void CloseInput();
  void SendSignal(Signal signal);
  void Abandon();
  void Pause(bool paused);
  void Observe(bool observed) { observed_ = observed; }
  // Reports what a look at it finds, if it is observed.
  void Look();
  void Measure();

 private:
  // A descendant that holds the pipes open after the first process has ended.
  enum class Child { kNone, kInGroup, kEscaped };

  void Print(std::string line) override;
  void Crash() override { Die(1, 0); }
  void Complain(std::string line) override;
  void Later(Duration delay, std::function<void()> chore) override;
  void Freeze(Duration time) override;
  bool WasActivated() override { return witness_.WasActivated(id_); }
  void Store(uint64_t serial) override;

  void Spawn(Flaw flaw);
  void ReadSoon();
  void Read();
  bool Misbehave();
  void Load();
  // Runs its exit handlers first.
  void Exit(int signal);
  void LeaveSavingChild();
  void Die(int code, int signal);
  bool IsTooSoonToKill() const;

  // Reports to the core, a little later, whatever has changed.
  void ReportSoon();
  void Report();
  void ReportInput();
  void ReportGone();

  World& world_;
  Witness& witness_;
  Disk& disk_;
  WorkerId id_;
  bool confined_;
  Server server_;
  Child child_ = Child::kNone;
  Instant frozen_until_{};

  Instant started_at_ = world_.now();
  std::optional<Instant> asked_to_stop_at_;
  bool loaded_ = false;
  bool exiting_ = false;
  bool child_saves_ = false;
  bool tree_ended_ = false;
  bool observed_ = false;
  bool wrote_file_ = false;
  bool kill_is_too_soon_ = false;

  std::deque<Frame> input_;
  uint64_t bytes_sent_ = 0;
  uint64_t bytes_read_ = 0;
  uint64_t reported_backlog_ = 0;
  bool input_closed_ = false;  // By us.
  bool input_broken_ = false;  // By the worker.
  bool reading_ = false;

  std::deque<std::string> output_;
  bool output_closed_ = false;
  bool paused_ = false;

  bool spawned_ = false;
  bool dead_ = false;
  bool killed_ = false;
  bool abandoned_ = false;
  bool reporting_ = false;
  bool reported_broken_input_ = false;
  bool reported_end_of_output_ = false;
  bool reported_exit_ = false;
  bool gone_ = false;
};

}  // namespace understudy::sim
