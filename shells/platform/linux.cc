#include "shells/platform/linux.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <malloc.h>
#include <nss.h>
#include <openssl/crypto.h>
#include <poll.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <mutex>
#include <thread>
#include <vector>

#include "core/base/text.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

constexpr int kLargePipe = 256 * 1024;
constexpr std::string_view kLabelPrefix = "understudy ";
constexpr size_t kLongestLabel = 200;

// For kernels before 5.11, which lack close_range or its flag.
constexpr int kHighestLikelyDescriptor = 4095;

}  // namespace

std::optional<Pipe> MakePipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return std::nullopt;
  return Pipe{Descriptor(ends[0]), Descriptor(ends[1])};
}

void EnlargePipe(int descriptor) { fcntl(descriptor, F_SETPIPE_SZ, kLargePipe); }

ByteCount BytesInPipe(int end) {
  int count = 0;
  ioctl(end, FIONREAD, &count);
  return {static_cast<uint64_t>(count)};
}

ByteCount Drain(const Descriptor& read_end) {
  std::vector<char> bytes(BytesInPipe(read_end.get()).value);
  return {static_cast<uint64_t>(
      std::max<ssize_t>(0, read(read_end.get(), bytes.data(), bytes.size())))};
}

Descriptor MakeStreamSocket(int family) {
  return Descriptor(socket(family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

Descriptor AcceptFrom(int listener) {
  return Descriptor(accept4(listener, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
}

ByteCount BytesUnsentIn(int socket) {
  int count = 0;
  ioctl(socket, TIOCOUTQ, &count);
  return {static_cast<uint64_t>(count)};
}

bool PipeHasReader(int write_end) {
  pollfd watched{write_end, 0, 0};
  return poll(&watched, 1, 0) != 1 || (watched.revents & POLLERR) == 0;
}

bool PipeHasWriter(int read_end) {
  pollfd watched{read_end, 0, 0};
  return poll(&watched, 1, 0) != 1 || (watched.revents & POLLHUP) == 0;
}

Descriptor ReopenNonBlocking(int descriptor, int access) {
  return Descriptor(
      open(Cat("/proc/self/fd/", descriptor).c_str(), access | O_NONBLOCK | O_CLOEXEC | O_NOCTTY));
}

Descriptor JoinReadersOf(pid_t holder, int descriptor, ino_t pipe) {
  const Descriptor place(
      open(Cat("/proc/", holder, "/fd/", descriptor).c_str(), O_PATH | O_CLOEXEC));
  struct stat found {};
  const bool is_same =
      fstat(place.get(), &found) == 0 && S_ISFIFO(found.st_mode) && found.st_ino == pipe;
  return is_same ? ReopenNonBlocking(place.get(), O_RDONLY) : Descriptor();
}

std::string OwnPath() { return std::filesystem::read_symlink("/proc/self/exe"); }

const std::string& InstalledPath() {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  const auto* given = reinterpret_cast<const char*>(getauxval(AT_EXECFN));
  std::error_code no_folder;
  static const std::string kPath = std::filesystem::absolute(given, no_folder);
  return kPath;
}

Descriptor MakeMemoryFile(const char* name) { return Descriptor(memfd_create(name, MFD_CLOEXEC)); }

bool SyncFileSystemOf(int descriptor) { return syncfs(descriptor) == 0; }

bool Allocate(int descriptor, size_t size) {
  return posix_fallocate(descriptor, 0, static_cast<off_t>(size)) == 0;
}

bool LockShared(int descriptor) {
  struct flock whole_file {};
  whole_file.l_type = F_RDLCK;
  return fcntl(descriptor, F_OFD_SETLK, &whole_file) == 0;
}

bool IsLockedElsewhere(int descriptor) {
  struct flock whole_file {};
  whole_file.l_type = F_WRLCK;
  return fcntl(descriptor, F_OFD_GETLK, &whole_file) == 0 && whole_file.l_type != F_UNLCK;
}

void RefuseForeignModules() {
  if (getauxval(AT_BASE) != 0) return;  // There is a dynamic loader.
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
  OPENSSL_init_crypto(OPENSSL_INIT_NO_LOAD_CONFIG, nullptr);
}

bool IsEarlierVersion(const std::string& version, const std::string& other) {
  return strverscmp(version.c_str(), other.c_str()) < 0;
}

Descriptor PublishLabel(const std::string& label) {
  return MakeMemoryFile(Cat(kLabelPrefix, Abridge(label, kLongestLabel)).c_str());
}

std::string LabelOf(pid_t pid) {
  const std::string head = Cat("/memfd:", kLabelPrefix);
  for (const auto& [number, target] : DescriptorsOf(pid)) {
    if (target.starts_with(head))
      return target.substr(head.size(), target.rfind(" (deleted)") - head.size());
  }
  return {};
}

pid_t OwnThreadId() { return gettid(); }

void ClearEnvironment() { clearenv(); }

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

pid_t ForkWithoutHandlers() { return _Fork(); }

pid_t ForkSibling() {
  return static_cast<pid_t>(syscall(SYS_clone, CLONE_PARENT | SIGCHLD, 0, 0, 0, 0));
}

void SignalOnParentDeath(int signal) { prctl(PR_SET_PDEATHSIG, signal); }

void NameThisProcess(const char* name) { prctl(PR_SET_NAME, name); }

void GiveUpOverridingModes() {
  prctl(PR_CAPBSET_DROP, CAP_DAC_OVERRIDE);
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, _LINUX_CAPABILITY_U32S_3> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return;
  sets[0].inheritable &= ~(1U << CAP_DAC_OVERRIDE);
  syscall(SYS_capset, &header, sets.data());
}

}  // namespace understudy
