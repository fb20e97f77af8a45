// Every process that a session starts: its workers, its build and its runs of --on-stop.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "shells/platform/background.h"
#include "shells/process/orderly_stop.h"
#include "shells/process/shell_command.h"
#include "shells/process/worker_process.h"

namespace understudy {

class Fleet final : public WorkerPort {
 public:
  struct Hooks {
    std::function<void()> before_start;
    // Runs after each read, so that what a worker did before it printed can be reported first.
    std::function<void()> before_output;
    ShellCommand::Relay relay;
  };

  // With a release, `server`'s command is the arguments that follow the release's own.
  Fleet(Loop& loop, const Reaper& reaper, Program server, Secrets secrets, ByteCount max_frame,
        const EventSink& sink, Hooks hooks);

  void Start(const action::StartWorker& ordered) override;
  void ConfineAll() { confines_all_ = true; }
  WorkerProcess& worker(WorkerId id) override { return workers_.at(id); }

  void Measure(WorkerId id) override;
  void RunOnStop(WorkerId id) override;
  void KillOnStop(WorkerId id) override;

  void StartBuild(const std::string& command);
  void SignalBuild(Signal signal);

  // For when no core is left to stop the workers in order. `then` runs once they may be killed.
  void WindDown(std::function<void()> then);

  bool IsQuiet() const;
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over, const std::vector<std::string>& release_arguments);

  void Look() override;
  void Flush() override;

 private:
  absl::StatusOr<Child> Spawn(const Program& program, bool trial) const;
  void Launch(const action::StartWorker& start);
  void LaunchFirstIfFree();
  void OnChildSignal();
  void CheckCommands();

  Loop& loop_;
  const Reaper& reaper_;
  Program server_;
  Secrets secrets_;
  ByteCount max_frame_;
  const EventSink& sink_;
  const Hooks hooks_;
  bool confines_all_ = false;
  std::map<WorkerId, WorkerProcess> workers_;
  std::optional<ShellCommand> build_;

  std::map<WorkerId, ShellCommand> on_stop_;
  // The worker of a killed instance may be saving still, and ours must load what it saves.
  struct FirstStart {
    action::StartWorker start;
    std::vector<ProcessId> awaited;
    Instant latest;
  };
  std::optional<FirstStart> first_;
  Timer next_try_;
  std::map<WorkerId, OrderlyStop> stops_;
  std::optional<Timer> next_stop_;
  SignalWatch child_signal_;
  Background background_;
};

}  // namespace understudy
