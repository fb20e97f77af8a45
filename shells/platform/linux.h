// The calls that only Linux has. tools/check-platform keeps them in this folder and the watcher,
// and docs/architecture.md says what a port needs in their place.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <optional>

#include "core/base/units.h"
#include "shells/platform/descriptor.h"

namespace understudy {

struct Pipe {
  Descriptor read_end;
  Descriptor write_end;
};

// Both ends block, and are closed on exec. Empty, with errno set, on failure.
std::optional<Pipe> MakePipe();

// Lets a pipe hold 256 KiB. Not more, and not up front: a user's pipes share a budget of 64 MiB,
// past which all their new pipes shrink. Harmless on anything else.
void EnlargePipe(int descriptor);

// How many bytes lie in a pipe, asked of either end. None, if that is closed.
ByteCount BytesInPipe(int end);

// Discards what lies in a pipe now, and returns how much that was.
ByteCount Drain(const Descriptor& read_end);
// Neither blocks, and both are closed on exec. Closed, with errno set, on failure.
Descriptor MakeStreamSocket(int family);
Descriptor AcceptFrom(int listener);

// What a socket has been given, and its peer has not acknowledged.
ByteCount BytesUnsentIn(int socket);
bool PipeHasReader(int write_end);
bool PipeHasWriter(int read_end);

// The same pipe or terminal, opened again, for reading or writing, with flags that no other process
// shares.
Descriptor ReopenNonBlocking(int descriptor, int access);
// Another read end of the pipe that `holder` has open as `descriptor`, if that is still `pipe`.
Descriptor JoinReadersOf(pid_t holder, int descriptor, ino_t pipe);

// The absolute path of this program.
std::string OwnPath();
// The absolute path by which it was started, with no link resolved: where a newer one would be
// installed. The first call must come before the working folder changes.
const std::string& InstalledPath();
// A file that is on no disk.
Descriptor MakeMemoryFile(const char* name);
// Returns once all that was written to it would survive a power cut. One wait serves for thousands
// of files.
bool SyncFileSystemOf(int descriptor);
inline timespec ModifiedAt(const struct stat& file) { return file.st_mtim; }
inline timespec ChangedAt(const struct stat& file) { return file.st_ctim; }

// Gives a file its first `size` bytes on the disk. When that is full, a store into a mapped hole
// would be a SIGBUS.
bool Allocate(int descriptor, size_t size);

// A shared lock that belongs to the open file, and whether another open file has one.
bool LockShared(int descriptor);
bool IsLockedElsewhere(int descriptor);

// Call it first. It keeps glibc and OpenSSL from loading modules that the system's files name:
// those would crash a static program.
void RefuseForeignModules();

// Whether `version` comes before `other`, as 0.9 does before 0.10.
bool IsEarlierVersion(const std::string& version, const std::string& other);

// A path of the very program that runs, even if its file has been replaced or removed.
inline constexpr const char* kRunningProgram = "/proc/self/exe";

// Leaves a few words where another process of our user can read them, even if this one is frozen.
Descriptor PublishLabel(const std::string& label);
std::string LabelOf(pid_t pid);

// No other thread of any process has it.
pid_t OwnThreadId();

void ClearEnvironment();

// Whether so many more threads can run now. The user's limit may be reached.
bool CanStartThreads(int count);

// We get SIGIO whenever something in `folder` is deleted, for as long as the descriptor is open.
// Unlike inotify, this uses up nothing of which a user has few.
Descriptor SignalOnDeletionIn(const std::string& folder);

// Who is at the other end of a Unix socket.
struct Peer {
  uid_t user;
  pid_t pid;
};
std::optional<Peer> PeerOf(int socket);

// From the first call on, freed memory stays with the process until the second is made.
void KeepFreedMemory();
void ReleaseFreedMemory();

// The rest may be called between fork and exec.
void CloseFrom(int lowest);
void CloseOnExecFrom(int lowest);
pid_t ForkWithoutHandlers();  // Unlike fork, it runs no library's handlers.
pid_t ForkSibling();          // As fork, but the new process is a child of our parent.
void SignalOnParentDeath(int signal);
void NameThisProcess(const char* name);
// From its next exec on, even root may not write where a file's mode forbids it.
void GiveUpOverridingModes();

}  // namespace understudy
