// Finds changes to files and folders by looking at them, for mounts that give no events.

#pragma once

#include <sys/stat.h>

#include <chrono>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "shells/watch/change_list.h"
#include "shells/watch/ignore_rules.h"

namespace understudy {

// It covers what a Watcher would, but cannot tell whether a file is still being written.
class Poller {
 public:
  Poller(std::vector<std::string> paths, std::vector<std::string> ignore_globs);

  // What differs from the last look. It takes one stat(2) for each file.
  std::vector<WatchedChange> Look();
  // The next look reports the files that have changed since then.
  void Rewind(std::chrono::system_clock::time_point to);

 private:
  struct Sighting {
    std::tuple<ino_t, off_t, time_t, int64_t, time_t, int64_t> stamp;
    // Of a fresh file, since some mounts count time in whole seconds.
    std::optional<size_t> content_hash;
  };
  struct Scan {
    std::map<std::string, Sighting> files;
    std::set<std::pair<dev_t, ino_t>> folders;  // Links may lead in circles.
    std::vector<WatchedChange> changes;
  };

  void ScanFolder(const std::string& path, const struct stat& metadata, const IgnoreRules& rules,
                  Scan& scan) const;
  void ScanFile(const std::string& path, const struct stat& metadata, Scan& scan) const;

  const std::vector<std::string> paths_;
  const std::vector<std::string> ignore_globs_;
  std::map<std::string, Sighting> files_;
};

}  // namespace understudy
