// Reports changes to files and folders, from inotify and without polling.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/platform/descriptor.h"
#include "shells/watch/change_list.h"
#include "shells/watch/watch_table.h"
#include "shells/watch/watched_trees.h"

namespace understudy {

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
      Descriptor inotify = {});

  // Non-blocking; readable when there is something to drain.
  int descriptor() const { return table_.descriptor(); }

  // What changed since the last call, which may be nothing although the descriptor was readable.
  // Never waits, and costs one read when nothing happened. If the kernel has dropped events,
  // every named path counts as changed.
  Batch Drain();

 private:
  using Files = WatchedTrees::Files;
  using Kind = Interest::Kind;

  Watcher(Descriptor inotify, const std::vector<std::string>& ignore_globs)
      : table_(std::move(inotify)), trees_(table_, changes_, ignore_globs) {}

  void OnEvent(int watch, uint32_t mask, const std::string& name);
  void OnFolderGone(int watch, const Place& place);
  void OnOverflow();
  void OnRuleFileEvent(const Place& folder, uint32_t mask);
  void OnIndexEvent(const Place& folder);
  void OnLookupEvent(const Interest& interest, uint32_t mask);
  void OnFolderEvent(const Place& folder, uint32_t mask, const std::string& name);
  void OnContentEvent(const std::string& path, uint32_t mask);

  WatchTable table_;
  ChangeList changes_;
  WatchedTrees trees_;
  std::vector<std::string> problems_;
};

}  // namespace understudy
