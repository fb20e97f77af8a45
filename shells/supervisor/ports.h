// What the supervisor needs of the world. Each port reports what happens through the EventSink.
//
// Actions may arrive from inside any call of the sink, so a port must be ready for them there. An
// event that it posts from inside an action waits until that step's actions are done.
#pragma once

#include <functional>

#include "core/action.h"

namespace understudy {

class ClientPort {
 public:
  virtual ~ClientPort() = default;

  virtual void Send(const SharedText& line) = 0;
  // Called before the loop waits.
  virtual void Flush() = 0;
  // The session is over, so a client that takes no output is not waited for much longer.
  virtual void Finish() = 0;
  // Whether answers still wait for a client that may yet take them.
  virtual bool has_output() const = 0;
};

// One worker. core/action.h says what each of these means.
class WorkerLink {
 public:
  virtual ~WorkerLink() = default;

  virtual void Send(const SharedText& line) = 0;
  virtual void CloseInput() = 0;
  virtual void SendSignal(const action::SignalWorker& signal) = 0;
  virtual void Abandon() = 0;
  virtual void Pause(bool paused) = 0;
  virtual void Observe(bool observed) = 0;
  virtual void CountDiskWrites() {}

  // For an operator who asks. A launcher's heir has another pid than the core was told.
  struct Vitals {
    int pid = 0;
    ByteCount memory;
  };
  virtual Vitals Inspect() const = 0;
};

class WorkerPort {
 public:
  virtual ~WorkerPort() = default;

  virtual void Start(const action::StartWorker& start) = 0;
  // Of a worker that was started, and is not gone.
  virtual WorkerLink& worker(WorkerId id) = 0;
  virtual void Measure(WorkerId id) = 0;
  virtual void RunOnStop(WorkerId id) = 0;
  virtual void KillOnStop(WorkerId id) = 0;
  // Called before a Tick: reports what waits to be read, and on the workers that are observed.
  virtual void Look() = 0;
  // Called before the loop waits.
  virtual void Flush() = 0;
};

class SnapshotPort {
 public:
  virtual ~SnapshotPort() = default;

  virtual void Load(const action::LoadSnapshot& load) = 0;
  virtual void Save(const action::SaveSnapshot& save) = 0;
};

class UpgradePort {
 public:
  virtual ~UpgradePort() = default;
  // Whether all that was sent has left.
  virtual bool IsQuiet() const = 0;
  // Becomes the next program, or posts UpgradeFailed; or does neither if a signal comes first.
  virtual void HandOver() = 0;
};

struct Ports {
  ClientPort& client;
  WorkerPort& workers;
  SnapshotPort& snapshots;
  // Needed only where the settings have a build, or a channel.
  std::function<void()> run_build;
  std::function<void(Signal)> signal_build;
  std::function<void()> read_channel;
  // Not needed where an observer gives the turns.
  std::function<void(bool)> want_turn = {};
  // A check has failed in the core, which takes no more events. Without this, the process aborts.
  std::function<void()> on_broken = {};
  // Needed only where an upgrade may be requested.
  UpgradePort* upgrades = nullptr;
};

}  // namespace understudy
