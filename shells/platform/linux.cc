#include "shells/platform/linux.h"

#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/text.h"

namespace understudy {
namespace {

constexpr int kLargePipe = 256 * 1024;
constexpr std::string_view kLabelPrefix = "understudy ";
constexpr size_t kLongestLabel = 200;
constexpr unsigned kExitingFlag = 0x4;  // PF_EXITING in include/linux/sched.h.

// For kernels before 5.11, which lack close_range or its flag.
constexpr int kHighestLikelyDescriptor = 4095;

struct ProcessState {
  char letter = '?';
  pid_t parent = 0;
  pid_t session = 0;
  unsigned flags = 0;
};

ProcessState StateOf(pid_t pid) {
  const Descriptor file(open(Cat("/proc/", pid, "/stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 512> text{};
  ProcessState state;
  if (!file || read(file.get(), text.data(), text.size() - 1) <= 0) return state;
  // proc(5): the name may hold anything; after it, the state is first and the flags are seventh.
  if (const char* after_name = std::strrchr(text.data(), ')')) {
    std::sscanf(after_name, ") %c %d %*d %d %*d %*d %u", &state.letter, &state.parent,
                &state.session, &state.flags);
  }
  return state;
}

std::vector<pid_t> TreeOf(pid_t leader) {
  std::vector<pid_t> tree;
  std::multimap<pid_t, pid_t> others_by_parent;
  std::error_code failed;
  for (std::filesystem::directory_iterator entry("/proc", failed), end; !failed && entry != end;
       entry.increment(failed)) {
    const pid_t pid = std::atoi(entry->path().filename().c_str());
    if (pid == 0) continue;
    const ProcessState state = StateOf(pid);
    if (state.session == leader) {
      tree.push_back(pid);
    } else {
      others_by_parent.emplace(state.parent, pid);
    }
  }
  for (size_t at = 0; at < tree.size(); ++at) {
    while (const auto child = others_by_parent.extract(tree[at])) tree.push_back(child.mapped());
  }
  return tree;
}

}  // namespace

std::optional<Pipe> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

void EnlargePipe(int descriptor) { fcntl(descriptor, F_SETPIPE_SZ, kLargePipe); }

std::optional<ByteCount> BytesInPipe(int end) {
  int count = 0;
  if (ioctl(end, FIONREAD, &count) != 0) return std::nullopt;
  return ByteCount{static_cast<uint64_t>(count)};
}

bool PipeHasReader(int write_end) {
  pollfd watched{write_end, 0, 0};
  return poll(&watched, 1, 0) != 1 || (watched.revents & POLLERR) == 0;
}

Descriptor ReopenNonBlocking(int descriptor, int access) {
  return Descriptor(
      open(Cat("/proc/self/fd/", descriptor).c_str(), access | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
}

bool IsExiting(pid_t pid) { return (StateOf(pid).flags & kExitingFlag) != 0; }

// A child's figures pass to its parent when it is reaped, so short-lived helpers count too.
Written WrittenByTree(pid_t leader) {
  Written written;
  for (const pid_t pid : TreeOf(leader)) {
    std::ifstream figures(Cat("/proc/", pid, "/io"));
    std::string name;
    for (int64_t value = 0; figures >> name >> value;) {
      if (name == "syscw:") written.calls += value;
      if (name == "wchar:") written.by_calls += value;
      if (name == "write_bytes:") written.to_storage += value;
    }
  }
  return written;
}

std::string OwnPath() { return std::filesystem::read_symlink("/proc/self/exe"); }

bool IsSuspended(pid_t pid) { return StateOf(pid).letter == 'T'; }

Descriptor PublishLabel(const std::string& label) {
  return Descriptor(
      memfd_create(Cat(kLabelPrefix, Abridge(label, kLongestLabel)).c_str(), MFD_CLOEXEC));
}

std::string LabelOf(pid_t pid) {
  const std::string head = Cat("/memfd:", kLabelPrefix);
  std::error_code failed;
  for (std::filesystem::directory_iterator entry(Cat("/proc/", pid, "/fd"), failed), end;
       !failed && entry != end; entry.increment(failed)) {
    std::error_code closed;
    const std::string target = std::filesystem::read_symlink(entry->path(), closed);
    if (target.starts_with(head))
      return target.substr(head.size(), target.rfind(" (deleted)") - head.size());
  }
  return {};
}

bool CanStartThreads(int count) {
  std::mutex gate;
  std::vector<std::jthread> threads;
  const std::lock_guard closed(gate);
  try {
    for (int i = 0; i < count; ++i)
      threads.emplace_back([&gate] { const std::lock_guard passing(gate); });
  } catch (const std::system_error&) {
    return false;
  }
  return true;
}

Descriptor SignalOnDeletionIn(const std::string& folder) {
  Descriptor opened(open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  fcntl(opened.get(), F_NOTIFY, DN_DELETE | DN_MULTISHOT);
  return opened;
}

std::optional<Peer> PeerOf(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  if (getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0) return std::nullopt;
  return Peer{peer.uid, peer.pid};
}

void KeepFreedMemory() {
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, -1);
  mallopt(M_ARENA_MAX, 1);  // malloc_trim does not shrink the top of another thread's arena.
}

void ReleaseFreedMemory() { malloc_trim(0); }

void CloseFrom(int lowest) { closefrom(lowest); }

void CloseOnExecFrom(int lowest) {
  if (close_range(lowest, ~0U, CLOSE_RANGE_CLOEXEC) == 0) return;
  for (int each = lowest; each <= kHighestLikelyDescriptor; ++each)
    fcntl(each, F_SETFD, FD_CLOEXEC);
}

void SignalOnParentDeath(int signal) { prctl(PR_SET_PDEATHSIG, signal); }

void NameThisProcess(const char* name) { prctl(PR_SET_NAME, name); }

}  // namespace understudy
