// Lets this process stand where a client would start a server.

#pragma once

#include <filesystem>
#include <string>

#include "shells/clients/launch.h"

namespace understudy {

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
