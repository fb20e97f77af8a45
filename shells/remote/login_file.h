// The one private file in which a server's login is kept, for all of a user's instances.
//
// It is only ever replaced whole, so readers need no lock. Whoever changes it holds one.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/oauth/login.h"
#include "shells/platform/files.h"

namespace understudy {

oauth::WallTime WallClock();

class LoginFile {
 public:
  static absl::StatusOr<LoginFile> Of(const oauth::Address& server);
  static std::vector<LoginFile> All();

  // kNotFound if there is none.
  absl::StatusOr<oauth::Login> Read() const;
  // Changes whenever the file does. It costs one system call.
  std::string Stamp() const;

  // What sessions were refused for, so that a plain `understudy login` can ask for it.
  std::optional<oauth::Challenge> SeenChallenge() const;
  void NoteChallenge(oauth::Challenge challenge) const;
  void ForgetChallenge() const;

  // The right to change the login. It ends with its process, however that ends.
  class Lock {
   public:
    // Returns once the login would survive a power cut.
    absl::Status Store(const oauth::Login& login) const;
    absl::Status Remove() const;

   private:
    friend class LoginFile;
    Lock(std::string stem, OpenFile file) : stem_(std::move(stem)), file_(std::move(file)) {}

    // Call before asking for a token that replaces the stored one. It makes sure of room on the
    // disk, and leaves a mark until Store() or Unmark().
    absl::Status Mark() const;
    bool IsMarked() const;
    void Unmark() const;

    std::string stem_;
    OpenFile file_;
  };
  // Waits for it, for longer than anybody may hold it.
  absl::StatusOr<Lock> TakeLock() const;

  // Asks the provider, under the lock, unless the token that was issued at `stale` has been
  // replaced meanwhile. A new token is on the disk before anybody can use it.
  oauth::RenewalOutcome Renew(oauth::WallTime stale) const;

 private:
  explicit LoginFile(std::string stem) : stem_(std::move(stem)) {}

  std::string stem_;  // The path of its files, but for their endings.
};

}  // namespace understudy
