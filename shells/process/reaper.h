// A tiny process that ends our children's trees if we die without doing so, as by SIGKILL. It also
// runs --on-stop for every worker for which we have not.
//
// It waits on a pipe that only we can write to. The end of that pipe is the news of our death.
#pragma once

#include <array>
#include <optional>

#include "absl/status/statusor.h"
#include "core/base/stop_plan.h"
#include "core/base/units.h"
#include "shells/platform/descriptor.h"
#include "shells/process/process_tree.h"
#include "shells/process/program.h"
#include "shells/supervisor/bequest.h"

namespace understudy {

// What a child is for, and so what becomes of it if we die.
enum class ChildRole {
  kWorker,  // It is stopped in order, with time to save.
  kTrial,   // A confined worker: SIGKILL.
  kBuild,   // SIGTERM, and SIGKILL after the grace or half a second, whichever is less.
  kOnStop,  // It may finish, within its time.
};

constexpr bool IsWorker(ChildRole role) {
  return role == ChildRole::kWorker || role == ChildRole::kTrial;
}

// How workers end, whoever ends them.
struct StopPolicy {
  StopTimes times{};
  bool kill_tree = false;
  std::optional<Program> on_stop = {};
  Duration on_stop_timeout{};
  // Tells this server from others, if its copies must be kept apart. It holds no secret.
  std::string server = {};
};

class Reaper {
 public:
  struct Order {
    enum class Verb { kWatch, kTreeIsGone, kForget };
    Verb verb;
    ProcessTree tree;
    ChildRole role;
    // Where we hold its stdout and stderr. The reaper reads them after us, so that a worker which
    // prints as it saves is not ended by SIGPIPE.
    std::array<int, 2> outputs = {-1, -1};
  };

  // Forks, so call it early: before any thread exists, and while there is little memory to share.
  static absl::StatusOr<Reaper> Start(StopPolicy policy);
  Reaper(Reaper&&) = default;
  // Waits for it to carry out what is left.
  ~Reaper();

  const StopPolicy& policy() const { return policy_; }

  // The reapers of killed instances that are still stopping a worker of the same server.
  std::vector<ProcessId> FindBusyPeers() const;

  // A later order for a tree replaces the earlier.
  void Tell(const Order& order) const;

  void Bequeath(v1::HandOver& hand_over) const;
  // Ends the last program's reaper, once ours has been told of the worker.
  static void Relieve(const v1::HandOver& hand_over);

 private:
  Reaper(StopPolicy policy, pid_t pid, Descriptor pipe)
      : policy_(std::move(policy)), pid_(pid), pipe_(std::move(pipe)) {}

  StopPolicy policy_;
  pid_t pid_;
  Descriptor pipe_;
};

}  // namespace understudy
