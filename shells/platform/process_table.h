// What the kernel says of other processes, and safe ways to signal them. Safe on any thread.
#pragma once

#include <sys/types.h>

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/base/units.h"
#include "shells/platform/descriptor.h"

namespace understudy {

// Unlike a pid alone, it never comes to mean another process.
struct ProcessId {
  pid_t pid = 0;
  uint64_t started = 0;  // In clock ticks since the boot.
  auto operator<=>(const ProcessId&) const = default;
};

struct ProcessInfo {
  ProcessId id;
  std::string name;
  pid_t parent = 0;
  pid_t session = 0;
  bool exiting = false;  // Its pipes close a moment before its status can be had.
  bool dead = false;     // A zombie, with no thread left.
  bool suspended = false;
  bool ignores_hangup = false;
};

// False if /proc is missing, or is that of another pid namespace. Nothing is then ever found.
bool HasProcessTable();
std::optional<ProcessInfo> Inspect(pid_t pid);
std::vector<ProcessInfo> AllProcesses();
std::vector<ProcessInfo> SessionLeaders();  // Much quicker.
bool IsAlive(ProcessId process);
bool IsExiting(pid_t pid);

// Readable once the process has ended. Closed, if it has gone already.
Descriptor OpenProcess(pid_t pid);
void SignalProcess(ProcessId process, int signal);

// A number that every descendant inherits, whatever it does to its environment, its session or its
// parent. It is the soft limit on file locks, or else that on resident memory, whichever has no
// hard limit. Linux has enforced neither since 2.4.
uint64_t NewMark();
void MarkThisProcess(uint64_t mark);  // May be called between fork and exec.
bool HasMark(pid_t pid, uint64_t mark);
bool CanMark();

// What each of its descriptors has open: a path, or a name such as "pipe:[7]".
std::map<int, std::string> DescriptorsOf(pid_t pid);
// The inodes of the pipes that it has open.
std::set<ino_t> PipesHeldBy(pid_t pid);
bool HoldsASocket(pid_t pid);
// The paths of the files that it has open for appending.
std::vector<std::string> FilesAppendedToBy(pid_t pid);
std::vector<std::string> CommandLineOf(pid_t pid);
// A path through which the program that it runs can be read, though that was replaced or removed;
// and where that program lay.
std::string RunningProgramOf(pid_t pid);
std::string PathOfProgramOf(pid_t pid);

// A path through which its working folder can be reached.
std::string WorkingFolderOf(pid_t pid);
// Of one of its descriptors, such as S_IFREG; 0 if that is closed.
mode_t KindOfDescriptor(pid_t pid, int descriptor);

// What it has allocated and touched, in memory or in swap. Mapped files do not count.
ByteCount MemoryOf(pid_t pid);

// A child's figures pass to its parent when it is reaped, so short-lived helpers count too.
struct Written {
  int64_t calls = 0;
  int64_t by_calls = 0;    // Bytes, to any descriptor.
  int64_t to_storage = 0;  // Also through mappings, but a page counts only when it turns dirty.
};
// Those that may not be inspected count for nothing.
Written WrittenBy(const std::vector<ProcessInfo>& processes);

}  // namespace understudy
