// Blocking file operations. Every error names the file.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace understudy {

// Describes the current errno: "cannot ACTION PATH: cause". A missing file is kNotFound.
absl::Status FileError(const char* action, const std::string& path);

// An open file or folder, closed on destruction and never inherited by a child.
class OpenFile {
 public:
  // Opens with the `flags` of open(2), without waiting for the other end of a FIFO.
  static absl::StatusOr<OpenFile> Open(const std::string& path, int flags);
  // Makes a new file with exactly `mode`, whatever the umask.
  static absl::StatusOr<OpenFile> Create(const std::string& path, mode_t mode);

  OpenFile(OpenFile&& other) noexcept
      : path_(std::move(other.path_)),
        descriptor_(std::exchange(other.descriptor_, -1)),
        metadata_(other.metadata_) {}
  OpenFile& operator=(OpenFile&&) = delete;
  ~OpenFile();

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_; }
  // As it was on opening, and of this very file even if the path has been replaced since.
  const struct stat& metadata() const { return metadata_; }

  // The rest of the file; an error if that is more than `limit` bytes.
  absl::StatusOr<std::string> ReadAtMost(size_t limit) const;
  // The digest of the rest of the file in lower-case hex, computed in bounded memory.
  absl::StatusOr<std::string> Sha256() const;
  absl::Status CopyTo(const OpenFile& destination) const;
  absl::Status Write(std::string_view bytes) const;
  // Returns once the contents (of a folder: its entries) would survive a power cut.
  absl::Status Sync() const;

 private:
  OpenFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
  struct stat metadata_ = {};
};

// The contents of a regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t limit);

// An error if either cannot be read.
absl::StatusOr<bool> HaveSameBytes(const std::string& one, const std::string& other);

// The digest's 32 bytes.
std::string Sha256Of(std::string_view text);

// Up to 256, fit for a key. Throws if the kernel has none.
std::string RandomBytes(size_t count);

// Refuses a link, or a folder of another user's; closes one of our own to everyone else. A missing
// one is made if `create`, and is otherwise kNotFound. `variable` is the one that would move it.
absl::Status SecureFolder(const std::string& folder, bool create, const char* variable);

// Returns the path of the working folder. If that was deleted since the last call, this enters
// whatever has been made in its place, or in its first place. For the main thread. `known_as`
// counts if it was deleted before the first call.
const std::string& KeepWorkingFolder(const std::string& known_as = ".");

// The absolute path with every link resolved.
absl::StatusOr<std::string> ResolveLinks(const std::string& path);

// "a" and "b" give "a/b"; "/" and "b" give "/b"; "." and "b" give "b".
std::string JoinPath(const std::string& folder, const std::string& name);
// "a/b" gives "a"; "/b" gives "/"; "b" gives ".".
std::string FolderOf(const std::string& path);
// "a/b" gives "b".
std::string NameOf(const std::string& path);
// Whether `path` lies strictly below `folder`, judged by their spelling alone.
bool IsBelow(const std::string& path, const std::string& folder);

}  // namespace understudy
