#include "shells/process/program.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "core/base/text.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr std::array<std::string_view, 3> kWithheld{
    "LIBMCP_RELEASE_CHANNEL", "LIBMCP_RELEASE_GENERATION", "LIBMCP_HANDOFF_SOCKET"};

std::string_view VariableName(std::string_view assignment) {
  return assignment.substr(0, assignment.find('='));
}

}  // namespace

Program ProgramOf(const Release& release, Program extras) {
  extras.command.insert(extras.command.begin(), release.arguments.begin(), release.arguments.end());
  extras.command.insert(extras.command.begin(), release.executable);
  extras.has_frozen_tree = !release.tree_sha256.empty();
  return extras;
}

std::string SearchedPath(const Program& program) {
  const auto path = std::ranges::find(program.environment, "PATH", VariableName);
  return path != program.environment.end() ? *path : Cat("PATH=", kDefaultSearchPath);
}

std::vector<std::string> ChildEnvironment(const std::vector<std::string>& additions) {
  std::vector<std::string> environment = OwnEnvironment();
  std::erase_if(environment, [&](const std::string& variable) {
    const auto is_same = [&](std::string_view other) {
      return VariableName(other) == VariableName(variable);
    };
    return std::ranges::any_of(kWithheld, is_same) || std::ranges::any_of(additions, is_same);
  });
  environment.insert(environment.end(), additions.begin(), additions.end());
  return environment;
}

Program ShellProgram(const std::string& command, std::vector<std::string> environment) {
  return {{"/bin/sh", "-c", R"(exec /bin/sh -c "$1" 2>&1)", "sh", command}, std::move(environment)};
}

std::string VariableOf(const Program& program, std::string_view name) {
  const auto found = std::ranges::find(program.environment, name, VariableName);
  return found != program.environment.end()
             ? found->substr(std::min(found->size(), name.size() + 1))
             : "";
}

void SetVariable(Program& program, std::string_view name, std::string_view value) {
  std::erase_if(program.environment,
                [&](std::string_view each) { return VariableName(each) == name; });
  program.environment.push_back(Cat(name, "=", value));
}

Program ForWorker(Program program, const std::string& name) {
  SetVariable(program, "UNDERSTUDY_WORKER", name);
  return program;
}

Executable::Executable(const Program& program)
    : arguments_(ArrayForExec(program.command)), environment_(ArrayForExec(program.environment)) {}

int Executable::Execute() const {
  for (int number = 1; number < NSIG; ++number) signal(number, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  environ = const_cast<char**>(environment_.data());  // execvpe would search our own PATH.
  execvp(arguments_[0], arguments_.data());
  return errno;
}

bool CanBeFound(const Program& program) {
  const std::string& name = program.command.at(0);
  if (name.find('/') != std::string::npos) return access(name.c_str(), X_OK) == 0;
  const std::string path = SearchedPath(program);
  return FindOnPath(name, path.substr(path.find('=') + 1)).has_value();
}

}  // namespace understudy
