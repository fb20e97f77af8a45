// A command, and the environment that it is to run in.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/base/release.h"

namespace understudy {

struct Program {
  std::vector<std::string> command;  // The first word is searched for on the environment's PATH.
  std::vector<std::string> environment;  // NAME=VALUE.
  bool has_frozen_tree = false;          // Which must stay read-only, for root too.
};

// The release's command, followed by the words of `extras` and in its environment.
Program ProgramOf(const Release& release, Program extras);

// Runs `command` in a shell, with its stderr joined to its stdout to keep their order.
Program ShellProgram(const std::string& command, std::vector<std::string> environment);

// Empty if it is not set.
std::string VariableOf(const Program& program, std::string_view name);
void SetVariable(Program& program, std::string_view name, std::string_view value);

// With `name` in UNDERSTUDY_WORKER.
Program ForWorker(Program program, const std::string& name);

// Our environment with `additions`, less the variables of libmcp's own supervisor.
std::vector<std::string> ChildEnvironment(const std::vector<std::string>& additions);

// Among the additions for every worker, so that a server can tell that it is supervised.
inline constexpr const char* kSupervisedMark = "UNDERSTUDY_SUPERVISED=1";

// "PATH=" and the folders in which a program is looked for.
std::string SearchedPath(const Program& program);
// Whether its first word names a file that we may execute.
bool CanBeFound(const Program& program);

// A program made ready before a fork, after which nothing may allocate. It must outlive this.
class Executable {
 public:
  explicit Executable(const Program& program);

  // Becomes the program, with default handling of every signal. Returns only errno, on failure.
  int Execute() const;

 private:
  std::vector<char*> arguments_;
  std::vector<char*> environment_;
};

}  // namespace understudy
