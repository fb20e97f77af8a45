// A client's configuration file, read and replaced whole.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/clients/wrapping.h"

namespace understudy {

struct Configuration {
  std::string path;  // As the user gave it.
  std::string real_path;
  Syntax syntax;
  std::string text;
  std::vector<Entry> entries;
};

bool IsNamedYaml(const std::string& path);
absl::StatusOr<Configuration> ReadConfiguration(const std::string& path);

// Fails unless it has servers, and one of each of these names.
absl::Status CheckNames(const Configuration& configuration, const std::vector<std::string>& names);

// By a rename, so that a client never reads half of it. The file holds secrets, so a copy that a
// kill has left is removed the next time.
absl::Status ReplaceConfiguration(const Configuration& old, const std::string& text);

}  // namespace understudy
