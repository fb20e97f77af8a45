#include "shells/platform/process_table.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "core/base/text.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr uint64_t kExitingFlag = 0x4;  // PF_EXITING in include/linux/sched.h.

// As proc(5) numbers them.
enum class StatField : size_t {
  kState = 3,
  kParent = 4,
  kSession = 6,
  kFlags = 9,
  kThreads = 20,
  kStarted = 22,
  kIgnoredSignals = 33,
};

using Resource = decltype(RLIMIT_LOCKS);

std::optional<Resource> FindRoomForMark() {
  for (const Resource resource : {RLIMIT_LOCKS, RLIMIT_RSS}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0 && limit.rlim_max == RLIM_INFINITY)
      return resource;
  }
  return std::nullopt;
}

uint64_t LeadingNumber(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

// Calls `visit(name, number)` for each line of the form "name: number".
template <typename Visit>
void ForEachFigure(pid_t pid, std::string_view file, const Visit& visit) {
  std::ifstream figures(Cat("/proc/", pid, "/", file));
  for (std::string name, value; std::getline(figures, name, ':') && std::getline(figures, value);)
    visit(name, LeadingNumber(Trim(value)));
}

// Each is inspected as it is listed, so that the list still takes in those that are born meanwhile.
std::vector<ProcessInfo> InspectEach(bool (*is_wanted)(pid_t)) {
  std::vector<ProcessInfo> processes;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry("/proc", failed), end; !failed && entry != end;
       entry.increment(failed)) {
    const auto pid = static_cast<pid_t>(LeadingNumber(entry->path().filename().native()));
    if (std::optional<ProcessInfo> process =
            pid > 0 && is_wanted(pid) ? Inspect(pid) : std::nullopt)
      processes.push_back(*std::move(process));
  }
  return processes;
}

}  // namespace

bool HasProcessTable() {
  static const bool kHasTable = LinkTarget("/proc/self") == std::to_string(getpid());
  return kHasTable;
}

std::optional<ProcessInfo> Inspect(pid_t pid) {
  if (!HasProcessTable()) return std::nullopt;
  const Descriptor file(open(Cat("/proc/", pid, "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 2048> bytes;
  const ssize_t size = file ? read(file.get(), bytes.data(), bytes.size()) : 0;
  if (size <= 0) return std::nullopt;

  // The name is the second field, and may hold anything.
  const std::string_view text(bytes.data(), size);
  const size_t name_begins = text.find('(') + 1;
  const size_t name_ends = text.rfind(')');
  const std::vector<std::string_view> fields = Split(text.substr(name_ends), ' ');
  const auto field = [&](StatField which) {
    const size_t index = static_cast<size_t>(which) - 2;
    return index < fields.size() ? fields[index] : "";
  };
  const auto number = [&](StatField which) { return LeadingNumber(field(which)); };
  const std::string_view state = field(StatField::kState);
  return ProcessInfo{
      .id = {pid, number(StatField::kStarted)},
      .name = std::string(text.substr(name_begins, name_ends - name_begins)),
      .parent = static_cast<pid_t>(number(StatField::kParent)),
      .session = static_cast<pid_t>(number(StatField::kSession)),
      .exiting = (number(StatField::kFlags) & kExitingFlag) != 0,
      .dead = (state == "Z" || state == "X") && number(StatField::kThreads) <= 1,
      .suspended = state == "T",
      .ignores_hangup = (number(StatField::kIgnoredSignals) & (1U << (SIGHUP - 1U))) != 0,
  };
}

std::vector<ProcessInfo> AllProcesses() {
  return InspectEach([](pid_t) { return true; });
}

std::vector<ProcessInfo> SessionLeaders() {
  return InspectEach([](pid_t pid) { return getsid(pid) == pid; });
}

bool IsAlive(ProcessId process) {
  const std::optional<ProcessInfo> found = Inspect(process.pid);
  return found && found->id == process && !found->dead;
}

bool IsExiting(pid_t pid) { return Inspect(pid).value_or(ProcessInfo()).exiting; }

Descriptor OpenProcess(pid_t pid) {
  return Descriptor(static_cast<int>(syscall(SYS_pidfd_open, pid, 0)));
}

// The descriptor is opened first: if the process is still the same after that, it is the one named.
void SignalProcess(ProcessId process, int signal) {
  const Descriptor handle = OpenProcess(process.pid);
  if (!IsAlive(process)) return;
  if (handle) {
    syscall(SYS_pidfd_send_signal, handle.get(), signal, nullptr, 0);
  } else {
    kill(process.pid, signal);  // We are out of descriptors, or the kernel is older than 5.3.
  }
}

uint64_t NewMark() {
  constexpr uint64_t kLeast = uint64_t{1} << 47U;  // So that it is always twelve hex digits.
  uint64_t random = 0;
  std::memcpy(&random, RandomBytes(sizeof random).data(), sizeof random);
  return kLeast + random % kLeast;
}

void MarkThisProcess(uint64_t mark) {
  if (const std::optional<Resource> resource = FindRoomForMark()) {
    const rlimit limit{mark, RLIM_INFINITY};
    setrlimit(*resource, &limit);
  }
}

bool HasMark(pid_t pid, uint64_t mark) {
  static const std::optional<Resource> resource = FindRoomForMark();
  rlimit limit{};
  return resource && prlimit(pid, *resource, nullptr, &limit) == 0 && limit.rlim_cur == mark;
}

bool CanMark() { return FindRoomForMark().has_value(); }

std::map<int, std::string> DescriptorsOf(pid_t pid) {
  std::map<int, std::string> descriptors;
  for (const FolderEntry& entry : ListFolder(Cat("/proc/", pid, "/fd"))) {
    if (const std::optional<std::string> target =
            LinkTarget(Cat("/proc/", pid, "/fd/", entry.name)))
      descriptors[static_cast<int>(LeadingNumber(entry.name))] = *target;
  }
  return descriptors;
}

std::set<ino_t> PipesHeldBy(pid_t pid) {
  constexpr std::string_view kPipe = "pipe:[";
  std::set<ino_t> pipes;
  for (const auto& [number, target] : DescriptorsOf(pid)) {
    if (target.starts_with(kPipe)) pipes.insert(LeadingNumber(target.substr(kPipe.size())));
  }
  return pipes;
}

bool HoldsASocket(pid_t pid) {
  return std::ranges::any_of(DescriptorsOf(pid),
                             [](const auto& each) { return each.second.starts_with("socket:"); });
}

std::vector<std::string> FilesAppendedToBy(pid_t pid) {
  std::vector<std::string> files;
  for (const auto& [number, target] : DescriptorsOf(pid)) {
    std::ifstream details(Cat("/proc/", pid, "/fdinfo/", number));
    std::string name;
    std::string position;
    unsigned flags = 0;
    details >> name >> position >> name >> std::oct >> flags;
    if ((flags & O_APPEND) != 0 && KindOfDescriptor(pid, number) == S_IFREG)
      files.push_back(target);
  }
  return files;
}

std::vector<std::string> CommandLineOf(pid_t pid) {
  std::vector<std::string> words;
  std::ifstream line(Cat("/proc/", pid, "/cmdline"));
  for (std::string word; std::getline(line, word, '\0');) words.push_back(word);
  return words;
}

std::string RunningProgramOf(pid_t pid) { return Cat("/proc/", pid, "/exe"); }

std::string PathOfProgramOf(pid_t pid) {
  const std::string path = LinkTarget(RunningProgramOf(pid)).value_or("");
  return path.substr(0, path.rfind(" (deleted)"));
}

std::string WorkingFolderOf(pid_t pid) { return Cat("/proc/", pid, "/cwd"); }

mode_t KindOfDescriptor(pid_t pid, int descriptor) {
  struct stat found {};
  const bool is_open = stat(Cat("/proc/", pid, "/fd/", descriptor).c_str(), &found) == 0;
  return is_open ? found.st_mode & S_IFMT : 0;
}

ByteCount MemoryOf(pid_t pid) {
  ByteCount memory;
  ForEachFigure(pid, "status", [&](std::string_view name, uint64_t kibibytes) {
    if (name == "RssAnon" || name == "RssShmem" || name == "VmSwap") memory += Kibibytes(kibibytes);
  });
  return memory;
}

Written WrittenBy(const std::vector<ProcessInfo>& processes) {
  Written written;
  for (const ProcessInfo& process : processes) {
    ForEachFigure(process.id.pid, "io", [&](std::string_view name, int64_t value) {
      if (name == "syscw") written.calls += value;
      if (name == "wchar") written.by_calls += value;
      if (name == "write_bytes") written.to_storage += value;
    });
  }
  return written;
}

}  // namespace understudy
