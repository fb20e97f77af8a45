#include "shells/admin/sockets.h"

#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include "core/base/text.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr const char* kRuntimeFolderVariable = "UNDERSTUDY_RUNTIME_DIR";
constexpr int kBacklog = 64;

constexpr mode_t kPrivateFile = 0600;

// Containers that share a folder may share pids too.
constexpr int kNamesToTry = 16;

// Calls bind or connect on a new socket.
absl::StatusOr<Descriptor> OpenSocket(const std::string& path, const char* action,
                                      int (*call)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  if (path.size() >= sizeof address.sun_path) {
    return absl::InvalidArgumentError(Cat("the socket path ", path, " is too long: the limit is ",
                                          sizeof address.sun_path - 1, " bytes"));
  }
  path.copy(address.sun_path, path.size());
  Descriptor socket = MakeStreamSocket(AF_UNIX);
  if (socket &&
      call(socket.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return socket;
  if (errno == ECONNREFUSED) return absl::NotFoundError(Cat("no instance is listening at ", path));
  // Its backlog is full.
  if (errno == EAGAIN) return absl::UnavailableError("not responding: it accepts no connections");
  return FileError(action, path);
}

}  // namespace

std::string RuntimeFolder() {
  std::string folder = OwnVariable(kRuntimeFolderVariable, Cat("/tmp/understudy-", geteuid()));
  while (folder.size() > 1 && folder.back() == '/')
    folder.pop_back();  // Else lstat follows a link.
  return folder;
}

absl::Status SecureRuntimeFolder(bool create) {
  return SecureFolder(RuntimeFolder(), create, kRuntimeFolderVariable);
}

absl::StatusOr<Descriptor> ConnectTo(const std::string& path) {
  return OpenSocket(path, "connect to", connect);
}

void RemoveIfDead(const std::string& path) {
  struct stat found {};
  if (lstat(path.c_str(), &found) == 0 && S_ISSOCK(found.st_mode) &&
      absl::IsNotFound(ConnectTo(path).status())) {
    unlink(path.c_str());
  }
}

absl::StatusOr<ListeningSocket> ListeningSocket::At(const std::string& path) {
  RemoveIfDead(path);
  if (const absl::Status reached = ConnectTo(path).status(); absl::IsInvalidArgument(reached))
    return reached;

  // Between bind and listen a socket looks dead, and `ps` would clear it away. So it gets its name
  // only once it listens.
  const std::string unnamed = JoinPath(FolderOf(path), Cat(".", getpid()));
  RemoveIfDead(unnamed);
  absl::StatusOr<Descriptor> socket = OpenSocket(unnamed, "make", bind);
  if (!socket.ok()) return socket.status();
  struct stat made {};
  absl::Status status;
  if (chmod(unnamed.c_str(), kPrivateFile) != 0 || listen(socket->get(), kBacklog) != 0 ||
      lstat(unnamed.c_str(), &made) != 0 || ::link(unnamed.c_str(), path.c_str()) != 0) {
    status = errno == EEXIST ? absl::AlreadyExistsError(Cat(path, " is in use, or is no socket"))
                             : FileError("make", path);
  }
  unlink(unnamed.c_str());
  if (!status.ok()) return status;
  return ListeningSocket(*std::move(socket), path, made.st_ino);
}

absl::StatusOr<ListeningSocket> ListeningSocket::InRuntimeFolder(std::string_view suffix) {
  if (absl::Status secured = SecureRuntimeFolder(/*create=*/true); !secured.ok()) return secured;
  for (int attempt = 1;; ++attempt) {
    absl::StatusOr<ListeningSocket> socket =
        At(Cat(RuntimeFolder(), "/", getpid(), attempt == 1 ? "" : Cat("-", attempt), suffix));
    if (!absl::IsAlreadyExists(socket.status()) || attempt == kNamesToTry) return socket;
  }
}

ListeningSocket ListeningSocket::TakeOver(const v1::HandOver::File& file) {
  struct stat found {};
  lstat(file.path().c_str(), &found);
  return {Inherit(file.number()), file.path(), found.st_ino};
}

v1::HandOver::File ListeningSocket::Bequeath(v1::HandOver& hand_over) const {
  v1::HandOver::File file;
  file.set_path(path_);
  file.set_number(Leave(hand_over, socket_.get()));
  return file;
}

bool ListeningSocket::IsReachable() const {
  struct stat found {};
  return lstat(path_.c_str(), &found) == 0 && found.st_ino == inode_;
}

absl::StatusOr<ListeningSocket> ListeningSocket::Again() const {
  return FolderOf(path_) == RuntimeFolder()
             ? InRuntimeFolder(path_.ends_with(kWindowSuffix) ? kWindowSuffix : kSocketSuffix)
             : At(path_);
}

ListeningSocket::~ListeningSocket() {
  if (socket_ && IsReachable()) unlink(path_.c_str());
}

}  // namespace understudy
