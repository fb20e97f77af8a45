// How a client would start one of its servers: the variables that it expands, those that it passes
// on, and the folder. docs/setup.md has the table.
#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "shells/clients/configuration.h"

namespace understudy {

using Variables = std::map<std::string, std::string>;

struct ServerLaunch {
  std::vector<std::string> command;
  Variables environment;
  std::string folder;                // Absolute.
  std::set<std::string> unset;       // Variables that the entry uses, and that have no value.
  std::vector<std::string> ignored;  // Such as "Claude Code ignores its cwd".
};

// For an entry with a URL, it is an understudy that reaches that. `inherited` is the client's own
// environment. Fails if only the client can know a value, as one that it asks the user for.
absl::StatusOr<ServerLaunch> LaunchOf(const Configuration& configuration, const Entry& entry,
                                      const Variables& inherited);

Variables OwnVariables();

// While it lives, this process has the folder and the variables that the client would give.
class Surroundings {
 public:
  explicit Surroundings(const ServerLaunch& launch)
      : entered_(Become(launch.folder, launch.environment)) {}
  Surroundings(const Surroundings&) = delete;
  ~Surroundings() { Become(folder_, variables_); }

  bool entered() const { return entered_; }

 private:
  static bool Become(const std::string& folder, const Variables& variables);

  const std::string folder_ = std::filesystem::current_path();
  const Variables variables_ = OwnVariables();
  const bool entered_;
};

}  // namespace understudy
