// Reports changes to files and folders, from inotify and without polling.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace understudy {

struct WatchedChange {
  // Spelled as the path that was named, followed by the way down from it.
  std::string path;
  // Written to but not yet closed. A later change of the same path with false says that the write
  // has ended; one also comes if the file is removed, or is no longer watched.
  bool still_open = false;

  bool operator==(const WatchedChange&) const = default;
};

// Watches paths, not inodes: whatever is found at a path is watched, however it came there (a
// rename, a link that points elsewhere now, a folder made again), and a path need not exist yet.
// Folders are watched recursively and through links, less what ignore_rules.h skips. A path that
// is named outright is never skipped. For use by one thread.
class Watcher {
 public:
  struct Batch {
    std::vector<WatchedChange> changes;  // Each path at most once, in its latest state.
    std::vector<std::string> problems;   // For the log: what cannot be watched, and the remedy.
  };

  // Fails if a named path is unreadable, or if the kernel has no inotify instance or watch to
  // spare; the error then names the sysctl to raise. With the descriptor of an earlier watcher of
  // the same paths, it also reports what that has left unread.
  static absl::StatusOr<std::unique_ptr<Watcher>> Create(
      const std::vector<std::string>& paths, const std::vector<std::string>& ignore_globs,
      int inherited = -1);

  Watcher(const Watcher&) = delete;
  Watcher& operator=(const Watcher&) = delete;
  ~Watcher();

  // Non-blocking; readable when there is something to drain.
  int descriptor() const;

  // What changed since the last call, which may be nothing although the descriptor was readable.
  // Never waits, and costs one read when nothing happened. If the kernel has dropped events,
  // every named path counts as changed.
  Batch Drain();

 private:
  class Impl;
  explicit Watcher(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace understudy
