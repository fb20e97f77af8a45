// What lies at and below each named path, and the watches that would tell of a change there.
//
// inotify watches inodes, and only one level of a folder. To watch a path instead, we watch
// folders alone, and note beside each watch who is interested in which of its entries:
//  - a folder of a watched tree, in all of them;
//  - a named path or a link, in the one entry that its lookup passes through.
// When such an entry changes, the path is looked up and scanned afresh. A watch is always added
// before the folder is read, so an entry is either seen by the scan or announced by an event.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "shells/watch/change_list.h"
#include "shells/watch/ignore_rules.h"
#include "shells/watch/watch_table.h"

namespace understudy {

class WatchedTrees {
 public:
  // A named path, or a folder or link below one.
  struct Node {
    std::vector<int> watches;
    std::string real_path;             // Empty while nothing is there.
    std::optional<IgnoreRules> rules;  // Only for a folder whose entries are watched.
  };

  // Whether the files that a scan finds are changes.
  enum class Files { kKnown, kNew };

  // `table` and `changes` must outlive it.
  WatchedTrees(WatchTable& table, ChangeList& changes, std::vector<std::string> ignore_globs)
      : table_(table), changes_(changes), ignore_globs_(std::move(ignore_globs)) {}

  // Fails if the path cannot be watched, or the kernel is out of watches.
  absl::Status AddNamedPath(const std::string& path);

  // Replaces what we know of `place` and everything below it with what is there now.
  void Refresh(const Place& place, Files files);

  size_t size() const { return named_paths_.size(); }
  bool Has(const Place& place) const { return nodes_.contains(place); }
  const Node& at(const Place& place) const { return nodes_.at(place); }
  std::string PathOf(const Place& place) const;
  bool IsWatched(const std::string& file) const;

  // What could not be watched since the last call, with the remedy.
  std::vector<std::string> TakeProblems() { return std::exchange(problems_, {}); }

 private:
  enum class Lookup { kLikelyToSucceed, kMayFail };

  void Forget(const Place& place);
  void ScanEntry(const Place& place, Files files);
  void Follow(const Place& place, Files files);
  bool LeadsBack(Place place, const std::string& target) const;
  std::string WatchLookup(const Place& place, Lookup lookup);
  void ScanFolder(const Place& place, Files files);
  bool Watch(const std::string& folder, uint32_t events, const Interest& interest);
  void OnWatchRefused(const std::string& folder, const Interest& interest);

  WatchTable& table_;
  ChangeList& changes_;
  const std::vector<std::string> ignore_globs_;

  std::vector<std::string> named_paths_;
  std::map<Place, Node> nodes_;
  std::vector<std::string> problems_;
  int last_refusal_ = 0;
  absl::Status fatal_;  // Matters only at the start; later, a session goes on with what it has.
};

}  // namespace understudy
