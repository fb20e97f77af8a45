// The calls that only Linux has. A port needs another implementation of this file, of
// process_table.h, of landlock.h and of the watcher.
#pragma once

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

// How many bytes lie in a pipe, asked of either end.
std::optional<ByteCount> BytesInPipe(int end);

// Discards what lies in a pipe now, and returns how much that was.
ByteCount Drain(const Descriptor& read_end);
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
// A path of the very program that runs, even if its file has been replaced or removed.
inline constexpr const char* kRunningProgram = "/proc/self/exe";

// Leaves a few words where another process of our user can read them, even if this one is frozen.
Descriptor PublishLabel(const std::string& label);
std::string LabelOf(pid_t pid);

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
pid_t ForkSibling();  // As fork, but the new process is a child of our parent.
void SignalOnParentDeath(int signal);
void NameThisProcess(const char* name);
// From its next exec on, even root may not write where a file's mode forbids it.
void GiveUpOverridingModes();

}  // namespace understudy
