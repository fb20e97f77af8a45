// Clients' configuration files: where they lie, and how one is read and replaced whole.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/clients/wrapping.h"

namespace understudy {

struct ClientFile {
  std::string_view client;
  std::string path;
  bool is_users = false;  // Otherwise it is a project's.
};

// Those that exist: in the working folder, then in the user's home.
std::vector<ClientFile> FindClientFiles();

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
