#include "shells/testing/e2e/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <stdexcept>

#include "shells/testing/e2e/temp_folder.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {
namespace {

std::vector<char*> Pointers(Words& words) {
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

Words WithInheritedVariables(Words environment) {
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string variable = *entry;
    const std::string prefix = variable.substr(0, variable.find('=') + 1);
    const auto overrides = [&](const std::string& each) { return each.starts_with(prefix); };
    if (std::none_of(environment.begin(), environment.end(), overrides)) {
      environment.push_back(variable);
    }
  }
  return environment;
}

// What follows "NAME:\t" in the process's status file; empty if it has gone.
std::string StatusField(pid_t pid, const std::string& name) {
  const std::string status = ReadFile("/proc/" + std::to_string(pid) + "/status");
  const size_t start = status.find("\n" + name + ":\t");
  return start == std::string::npos ? "" : status.substr(start + name.size() + 3);
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Process::Process(const Command& command, int input, int output, int errors) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  posix_spawn_file_actions_addchdir_np(&actions, command.folder.c_str());
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);

  Words arguments = command.arguments;
  Words environment = WithInheritedVariables(command.environment);
  const int error = posix_spawn(&pid_, arguments.front().c_str(), &actions, &attributes,
                                Pointers(arguments).data(), Pointers(environment).data());
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  for (const int descriptor : {input, output, errors}) close(descriptor);
  if (error != 0) throw std::runtime_error("cannot start " + arguments.front());
}

Process::~Process() {
  if (Status().has_value()) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Process::Signal(int number) {
  if (!Status().has_value()) kill(pid_, number);
}

std::optional<int> Process::Status() {
  int status = 0;
  if (!status_.has_value() && waitpid(pid_, &status, WNOHANG) == pid_) {
    status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
  }
  return status_;
}

int Process::Wait() {
  WaitUntil("the process exits", [this] { return Status().has_value(); });
  return status_.value_or(-1);
}

Outcome RunToEnd(const Command& command, const std::string& input) {
  const TempFolder streams;
  Process process(command, open(streams.Write("input", input).c_str(), O_RDONLY | O_CLOEXEC),
                  OpenCapture(streams.Path("output")), OpenCapture(streams.Path("errors")));
  const int status = process.Wait();
  return {status, streams.Read("output"), streams.Read("errors")};
}

int OpenCapture(const std::string& path) {
  return open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
}

bool IsRunning(pid_t pid) {
  const std::string state = StatusField(pid, "State");
  return !state.empty() && state.front() != 'Z' && state.front() != 'X';
}

size_t PeakMemoryBytes(pid_t pid) { return std::stoul(StatusField(pid, "VmHWM")) * 1024; }

size_t AnonymousMemoryBytes(pid_t pid) { return std::stoul(StatusField(pid, "RssAnon")) * 1024; }

}  // namespace understudy::test
