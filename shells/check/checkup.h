// What `check` finds out about a server: how it would fare under understudy, and what to mend.
#pragma once

#include <string>
#include <vector>

#include "shells/check/interview.h"

namespace understudy {

struct Problem {
  std::string kind;  // For programs, such as "noise".
  std::string what;
  std::string remedy;
  std::string output = {};  // The end of the server's stderr, where that helps.
};

struct Checkup {
  bool usable() const { return !findings.failure; }

  Findings findings;
  std::vector<Problem> problems;
  bool in_use = false;  // And so was not looked at.

  // Of a remote server.
  struct Login {
    bool is_needed = false;
    bool is_stored = false;
    std::string scope = {};  // That it has; or else, that the server wants.
  };
  std::optional<Login> login = {};
};

// Runs `build` unless it is empty, surveys the server, and starts a second confined copy beside
// the first unless the settings forbid that. Calls no tool.
Checkup CheckServer(const Program& program, const std::string& build, const Settings& settings,
                    const Reaper& reaper, const std::vector<std::vector<std::string>>& aliases);

Checkup CheckRemoteServer(const Endpoint& endpoint, const Settings& settings, const Reaper& reaper);

}  // namespace understudy
