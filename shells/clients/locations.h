// Where clients keep their lists of servers.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy {

struct ClientFile {
  std::string_view client;
  std::string path;
  bool is_users = false;  // Otherwise it is a project's.
};

// Those that exist: in the working folder, then in the user's home.
std::vector<ClientFile> FindClientFiles();

}  // namespace understudy
