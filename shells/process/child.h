// A child process that leads a process group of its own.
//
// uv_spawn will not do: it reaps a child at once, after which the group's number may be reused
// before we have killed the group; and it leaves a moment in which the reaper does not know of the
// child.
#pragma once

#include <sys/types.h>

#include <csignal>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/release.h"
#include "shells/platform/descriptor.h"
#include "shells/process/reaper.h"

namespace understudy {

struct Program {
  std::vector<std::string> command;  // The first word is searched for on the environment's PATH.
  std::vector<std::string> environment;  // NAME=VALUE.
};

// The release's command, followed by the words of `extras` and in its environment.
Program ProgramOf(const Release& release, Program extras);

// Our environment with `additions`, less the variables of libmcp's own supervisor.
std::vector<std::string> ChildEnvironment(const std::vector<std::string>& additions);

// Among the additions for every worker, so that a server can tell that it is supervised.
inline constexpr const char* kSupervisedMark = "UNDERSTUDY_SUPERVISED=1";

// "PATH=" and the folders in which a program is looked for.
std::string SearchedPath(const Program& program);

class Child {
 public:
  struct Exit {
    int code = 0;
    int signal = 0;
  };

  // Our ends of the child's three descriptors: real pipes, which never block us.
  struct Pipes {
    Descriptor input;
    Descriptor output;
    Descriptor errors;
  };

  // The child inherits no other descriptor, and default handling of every signal. The error of a
  // program that cannot be executed names it, and holds no value from the environment.
  // `if_orphaned` is the signal that it gets if we are killed: SIGTERM or SIGKILL.
  static absl::StatusOr<Child> Spawn(const Program& program, const Reaper& reaper,
                                     int if_orphaned = SIGTERM);

  Child(Child&& other) noexcept;

  // Kills the group, and reaps the child if it has ended.
  ~Child();

  pid_t pid() const { return pid_; }
  Pipes& pipes() { return pipes_; }

  // Empty while it runs. It stays a zombie, and so keeps its group's number, until destruction.
  std::optional<Exit> FindExit() const;

  void SignalGroup(int signal) const;
  void SignalLeader(int signal) const;

 private:
  Child(pid_t pid, const Reaper& reaper, Pipes pipes)
      : pid_(pid), reaper_(reaper), pipes_(std::move(pipes)) {}

  pid_t pid_;
  const Reaper& reaper_;
  Pipes pipes_;
};

}  // namespace understudy
