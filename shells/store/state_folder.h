// The folder in which sessions leave things for later ones.

#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/units.h"

namespace understudy {

// $HOME, unless we are root and that is another user's, as under `sudo -E`: what root made there
// would lock that user out. Then it is root's own.
std::optional<std::string> OwnHome();

// The folder `name` in $UNDERSTUDY_STATE_DIR, else in ~/.local/state/understudy. Hosts strip
// XDG_STATE_HOME from their servers' environment, so sessions would not agree on that. Empty if
// there is no home.
std::optional<std::string> StateFolder(const std::string& name);

// Makes a folder of the state folder, and the way to it, for our user alone.
absl::Status MakePrivateFolder(const std::string& folder);

struct Quota {
  size_t files;
  ByteCount bytes;
  std::chrono::hours age;
};

// Removes the oldest files with this ending, until the rest fit. Those that are locked are in use:
// they go last, and never for their age.
void Prune(const std::string& folder, std::string_view ending, Quota quota);

}  // namespace understudy
