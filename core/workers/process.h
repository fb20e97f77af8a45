// A worker's processes.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/action.h"
#include "core/base/ids.h"
#include "core/base/stop_plan.h"
#include "core/base/units.h"
#include "core/event.h"

namespace understudy {

// A worker's process tree, from its start to its end: which step of stopping it comes next.

// Methods append what must be done to `actions`. Each is harmless in a phase that is past it.
class Process {
 public:
  Process(WorkerId worker, StopTimes times) : worker_(worker), times_(times) {}

  void OnSpawned(int pid) { pid_ = pid; }
  void OnSpawnFailed() { phase_ = Abandoned{}; }
  void OnExited(const event::WorkerExited& exit, Instant now, std::vector<Action>& actions);
  // After these two it is of no more use, and the caller says how it is to end.
  void OnOutputEnded(Instant now, std::vector<Action>& actions);
  void OnInputBroken();
  bool OnWroteFile(Instant now);  // As StopPlan's.
  void OnTreeEnded(Instant now, std::vector<Action>& actions);
  // It has been sent a write, or has answered one, and may save that a little later.
  void OnWrite(Instant now) { last_write_at_ = now; }
  // It is loading or busy, and sees the end of its input only afterwards. So our SIGTERM waits for
  // its next response, but no longer than `latest`.
  void AwaitResponse(Instant latest) { KeepEarliest(silent_until_, Deadline(latest)); }
  void OnResponse(Instant now);
  void OnTick(Instant now, std::vector<Action>& actions);

  // Plans to stop it in order. The steps come from Proceed() and OnTick().
  void Stop(StopPlan::Cause cause);
  void Pass(Signal signal);
  void Proceed(StopPlan::Obstacles obstacles, Instant now, std::vector<Action>& actions);
  // It must not run its exit handlers, but may not be killed yet. It will be by `latest`.
  void Doom(Instant latest);
  void Kill(Instant now, std::vector<Action>& actions);
  // `why` becomes its fate, such as "was killed as hung", unless it has begun to end already.
  void Blame(std::string why);

  std::optional<int> pid() const { return pid_; }

  // It has not ended, nor been told to.
  bool running() const { return std::holds_alternative<Running>(phase_); }

  // It may be running its exit handlers, or be about to.
  bool stopping() const { return std::holds_alternative<StopPlan>(phase_); }
  bool doomed() const { return std::holds_alternative<Doomed>(phase_); }
  bool was_stopped_in_order() const { return was_stopped_in_order_; }
  bool awaits_response() const { return silent_until_.has_value(); }
  bool blamed() const { return !condemned_for_.empty(); }
  // By its own will, or at somebody else's polite request.
  bool exited_cleanly() const;

  // How it ended, such as "exited with status 1".
  std::string ExitReason() const;

  Deadline deadline() const;

  void Carry(auto& field) {
    field("pid", pid_);
    field("last_write_at", last_write_at_);
    field("silent_until", silent_until_);
  }
  bool operator==(const Process&) const = default;

 private:
  struct Running {};
  struct Doomed {
    Instant kill_at;
    bool operator==(const Doomed&) const = default;
  };
  struct Killed {
    Instant abandon_at;
    bool operator==(const Killed&) const = default;
  };
  struct Abandoned {};

  void KillIfOver(Instant now, std::vector<Action>& actions);
  void Make(StopPlan::Move move, Instant now, std::vector<Action>& actions);

  WorkerId worker_;
  StopTimes times_;
  std::variant<Running, StopPlan, Doomed, Killed, Abandoned> phase_;
  std::optional<int> pid_;
  std::optional<event::WorkerExited> exit_;
  std::optional<Instant> last_write_at_;
  Deadline silent_until_;
  bool output_ended_ = false;
  bool was_stopped_in_order_ = false;
  std::string condemned_for_;
  std::string_view symptom_;  // What we saw first, if that was not its exit.
};

// The runs of --on-stop that are awaited, by the worker that has gone.
class OnStopRuns {
 public:
  void Begin(WorkerId worker, Instant until) { running_.emplace(worker, until); }
  // Returns whether it was awaited.
  bool End(WorkerId worker) { return running_.erase(worker) > 0; }
  std::optional<WorkerId> FindOverdue(Instant now) const {
    for (const auto& [worker, until] : running_) {
      if (until <= now) return worker;
    }
    return std::nullopt;
  }

  bool any() const { return !running_.empty(); }
  Deadline deadline() const {
    Deadline earliest;
    for (const auto& [worker, until] : running_) KeepEarliest(earliest, Deadline(until));
    return earliest;
  }
  bool operator==(const OnStopRuns&) const = default;

 private:
  std::map<WorkerId, Instant> running_;
};

}  // namespace understudy
