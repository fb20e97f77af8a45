#include "tools/benchmark/processes.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <stdexcept>

#include "core/base/text.h"

namespace understudy::bench {
namespace {

namespace fs = std::filesystem;

struct Cores {
  cpu_set_t pinned;
  cpu_set_t others;
};

const Cores& ChosenCores() {
  static const Cores cores = [] {
    Cores chosen{};
    sched_getaffinity(0, sizeof chosen.others, &chosen.others);
    CPU_SET(sched_getcpu(), &chosen.pinned);
    if (CPU_COUNT(&chosen.others) > 1) CPU_XOR(&chosen.others, &chosen.others, &chosen.pinned);
    return chosen;
  }();
  return cores;
}

uint64_t StatusField(const fs::path& folder, std::string_view name) {
  std::ifstream status(folder / "status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(name)) return std::stoull(line.substr(name.size()));
  }
  return 0;
}

void AddTree(pid_t pid, Footprint& footprint) {
  const fs::path folder = Cat("/proc/", pid);
  std::error_code gone;
  if (fs::read_symlink(folder / "exe", gone).filename() == "echo_server" || gone) return;
  footprint.anonymous_mebibytes += static_cast<double>(StatusField(folder, "RssAnon:")) / 1024;
  footprint.descriptors += std::distance(fs::directory_iterator(folder / "fd", gone), {});
  for (const fs::directory_entry& thread : fs::directory_iterator(folder / "task", gone)) {
    footprint.context_switches += StatusField(thread, "voluntary_ctxt_switches:") +
                                  StatusField(thread, "nonvoluntary_ctxt_switches:");
    std::ifstream children(thread.path() / "children");
    for (pid_t child = 0; children >> child;) AddTree(child, footprint);
  }
}

}  // namespace

Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

void PinToOneCore() {
  if (sched_setaffinity(0, sizeof(cpu_set_t), &ChosenCores().pinned) != 0)
    throw std::runtime_error("cannot pin to a core");
}

pid_t Spawn(const Words& command, int input, int output, Core core) {
  posix_spawn_file_actions_t streams;
  posix_spawn_file_actions_init(&streams);
  posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&streams, input < 0 ? STDERR_FILENO : input, STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&streams, output < 0 ? STDERR_FILENO : output, STDOUT_FILENO);
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  pid_t pid = 0;
  const int error = posix_spawnp(&pid, arguments[0], &streams, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&streams);
  if (error != 0)
    throw std::system_error(error, std::generic_category(), "cannot run " + command[0]);
  if (core == Core::kAnyOther) sched_setaffinity(pid, sizeof(cpu_set_t), &ChosenCores().others);
  return pid;
}

pid_t ParentOf(pid_t pid) {
  return static_cast<pid_t>(StatusField(fs::path("/proc") / std::to_string(pid), "PPid:"));
}

Footprint FootprintOf(pid_t root) {
  Footprint footprint;
  AddTree(root, footprint);
  return footprint;
}

}  // namespace understudy::bench
