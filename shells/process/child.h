// A child process in a session of its own, and the tree that grows from it.
//
// uv_spawn will not do: its child leads the session, and so cannot call setsid() itself; and it
// leaves a moment in which the reaper does not know of the child.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/platform/descriptor.h"
#include "shells/process/process_tree.h"
#include "shells/process/program.h"
#include "shells/process/reaper.h"

namespace understudy {

class Child {
 public:
  struct Exit {
    int code = 0;  // kUnknownStatus for an heir, since only a parent is told.
    int signal = 0;
  };
  // The child inherits no other descriptor, and default handling of every signal. A worker gets its
  // tree's name in UNDERSTUDY_WORKER. The error of a program that cannot be executed names it, and
  // holds no value from the environment. A trial is confined, and may write to `logs`.
  static absl::StatusOr<Child> Spawn(const Program& program, const Reaper& reaper, ChildRole role,
                                     const std::vector<std::string>& logs = {});
  // A worker that the last program has started.
  static Child TakeOver(const v1::HandOver::LocalWorker& worker, const Reaper& reaper);
  void Bequeath(v1::HandOver& hand_over) const;

  Child(Child&& other) noexcept;
  // Kills the tree, and reaps the child if it has ended. A worker's --on-stop is then due: the
  // reaper runs it in the end, unless it is told to forget the tree.
  ~Child();

  const ProcessTree& tree() const { return tree_; }
  pid_t pid() const { return tree_.root.pid; }
  TreePipes& pipes() { return pipes_; }

  // Of the tree's root. Empty while that runs.
  std::optional<Exit> FindExit() const;

  // Call when the first frame has come, to learn which process is the server. It may change heir().
  void FindServer(ByteCount frame);
  // If the root has exited, but was only a launcher, makes its heir the root and returns true.
  bool PassToHeir();
  // Readable once the heir has ended, for which no SIGCHLD comes.
  const Descriptor& heir() const { return heir_; }

  // For before a signal of ours. If the root dies of it, with no chance to end its descendants,
  // Kill() still knows them.
  void RememberMembers();
  void Kill();
  // Whether all that Kill() has hit have died, and so let go of their ports and locks.
  bool IsDead();

 private:
  Child(const ProcessTree& tree, ChildRole role, const Reaper& reaper, TreePipes pipes)
      : pid_(tree.root.pid), tree_(tree), role_(role), reaper_(reaper), pipes_(std::move(pipes)) {}

  bool AdoptOneOf(const std::vector<ProcessInfo>& holders);

  pid_t pid_;  // It stays a zombie, and so keeps its number, until destruction.
  ProcessTree tree_;
  ChildRole role_;
  const Reaper& reaper_;
  TreePipes pipes_;
  Descriptor heir_;
  std::optional<std::vector<ProcessInfo>> printers_;  // Of the first frame.
  std::vector<ProcessId> remembered_;
  std::optional<std::vector<ProcessId>> dying_;
};

}  // namespace understudy
