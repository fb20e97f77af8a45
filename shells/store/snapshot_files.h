// One server's snapshots on disk, a file for each key. Every call blocks.
//
// A file is one line with the format and a checksum, and then the snapshot. Its name is a salted
// digest of the server, its environment and the key, any of which may hold secrets. A value from
// the environment is stored as its variable's name.

#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/units.h"

namespace understudy {

class SnapshotFiles {
 public:
  struct Found {
    std::string line;
    Duration age;
  };

  // `server` tells this server from all others that use `folder`.
  SnapshotFiles(std::string folder, std::string server,
                const std::vector<std::string>& environment = {});

  // Empty if there is no such file, or it is damaged, of a later format, or not our user's.
  std::optional<Found> Load(const std::string& key) const;

  // Replaces the file in one step. An empty `line` removes it.
  absl::Status Save(const std::string& key, std::string_view line) const;

  // A digest of the server and its environment, less the variables that differ in every window.
  std::string Identity() const;

 private:
  // The salt lies beside the folder. The first to save draws it.
  absl::StatusOr<std::string> PathOf(const std::string& key, bool may_draw_salt) const;

  std::string folder_;
  std::string server_;
  std::vector<std::pair<std::string, std::string>> variables_;  // Each value, and its mark.
};

}  // namespace understudy
