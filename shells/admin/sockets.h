// Where admin sockets live, and how one is made, reached and cleared away.
#pragma once

#include <sys/types.h>

#include <string>

#include "absl/status/statusor.h"
#include "shells/platform/descriptor.h"
#include "shells/supervisor/bequest.h"

namespace understudy {

inline constexpr std::string_view kSocketSuffix = ".sock";
// A window of --share is no instance to be listed, but can be upgraded.
inline constexpr std::string_view kWindowSuffix = ".window";

// $UNDERSTUDY_RUNTIME_DIR, else /tmp/understudy-UID. Clients strip XDG_RUNTIME_DIR and TMPDIR from
// their servers' environment, so an instance and an operator would not agree on those.
std::string RuntimeFolder();
// As SecureFolder.
absl::Status SecureRuntimeFolder(bool create);

// Never waits. kNotFound means that nobody listens there.
absl::StatusOr<Descriptor> ConnectTo(const std::string& path);

// Removes `path` if it is a socket that nobody listens on.
void RemoveIfDead(const std::string& path);

// A non-blocking listener that only its user can reach. Its file goes with it.
class ListeningSocket {
 public:
  // Replaces a dead socket, and nothing else. kAlreadyExists if something else is there.
  static absl::StatusOr<ListeningSocket> At(const std::string& path);

  // PID.sock in the runtime folder.
  static absl::StatusOr<ListeningSocket> InRuntimeFolder(std::string_view suffix = kSocketSuffix);
  static ListeningSocket TakeOver(const v1::HandOver::File& file);
  v1::HandOver::File Bequeath(v1::HandOver& hand_over) const;

  ListeningSocket(ListeningSocket&&) = default;
  ~ListeningSocket();

  int descriptor() const { return socket_.get(); }
  const std::string& path() const { return path_; }

  // Whether its file is still there. Cleaners of /tmp remove such things.
  bool IsReachable() const;
  // Another one in the same place.
  absl::StatusOr<ListeningSocket> Again() const;

 private:
  ListeningSocket(Descriptor socket, std::string path, ino_t inode)
      : socket_(std::move(socket)), path_(std::move(path)), inode_(inode) {}

  Descriptor socket_;
  std::string path_;
  ino_t inode_;
};

}  // namespace understudy
