// Folds the many file events of a save into at most one change a path.
#pragma once

#include <cstddef>
#include <map>
#include <set>
#include <string>
#include <vector>

namespace understudy {

struct WatchedChange {
  // Spelled as the path that was named, followed by the way down from it.
  std::string path;
  // Written to but not yet closed. A later change of the same path with false says that the write
  // has ended; one also comes if the file is removed, or is no longer watched.
  bool still_open = false;

  bool operator==(const WatchedChange&) const = default;
};

// Remembers from batch to batch which files are being written. Does no I/O.
class ChangeList {
 public:
  // Nothing was at `path` until now. That alone is no change; and if the file is removed again
  // within the batch, it was a temporary, and is never reported.
  void Created(const std::string& path);
  void Writing(const std::string& path);
  // The file is whole: closed, or moved into place.
  void Finished(const std::string& path);
  // Its mode or times changed, which says nothing about a write in progress.
  void Touched(const std::string& path);
  void Removed(const std::string& path);

  std::vector<std::string> OpenFiles() const { return {open_.begin(), open_.end()}; }

  // Ends the batch. Paths come in the order of their first event.
  std::vector<WatchedChange> Take();

 private:
  struct Entry {
    std::string path;
    bool is_new = false;
    bool changed = false;
  };

  Entry& EntryFor(const std::string& path);

  std::vector<Entry> entries_;
  std::map<std::string, size_t> positions_;
  std::set<std::string> open_;
};

}  // namespace understudy
