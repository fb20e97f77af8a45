// A tiny process that ends our children's groups if we die without doing so, as by SIGKILL.
//
// It waits on a pipe that only we can write to. The end of that pipe is the news of our death.
#pragma once

#include <sys/types.h>

#include "absl/status/statusor.h"
#include "core/base/units.h"
#include "shells/platform/descriptor.h"

namespace understudy {

class Reaper {
 public:
  struct Order {
    pid_t group;
    int signal;  // The one that is still due; 0 for none.
  };

  // Forks, so call it early: before any thread exists, and while there is little memory to share.
  // The kernel signals each group's leader. The reaper sends the rest of a group SIGTERM when its
  // leader has ended, and all SIGKILL after `grace` or half a second, whichever is less.
  static absl::StatusOr<Reaper> Start(Duration grace);

  Reaper(Reaper&&) = default;
  ~Reaper();

  // A child calls this itself, before its exec, so that there is no moment when it could be missed.
  // With SIGKILL for `signal`, the group gets no time.
  void Watch(pid_t group, int signal) const { Tell({group, signal}); }

  // Due before the group's leader is reaped, after which its number may be another's.
  void Forget(pid_t group) const { Tell({group, 0}); }

 private:
  Reaper(pid_t pid, Descriptor pipe) : pid_(pid), pipe_(std::move(pipe)) {}

  void Tell(Order order) const;

  pid_t pid_;
  Descriptor pipe_;
};

}  // namespace understudy
