// Blocking file operations. Every error names the file.
#pragma once

#include <sys/stat.h>
#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "shells/platform/descriptor.h"

namespace understudy {

// Describes the current errno: "cannot ACTION PATH: cause". A missing file is kNotFound.
absl::Status FileError(const char* action, const std::string& path);

// An open file or folder, closed on destruction and never inherited by a child.
class OpenFile {
 public:
  // Opens with the `flags` of open(2), without waiting for the other end of a FIFO.
  static absl::StatusOr<OpenFile> Open(const std::string& path, int flags);
  // Makes a new file with exactly `mode`, whatever the umask, and writes `bytes` to it.
  static absl::StatusOr<OpenFile> Create(const std::string& path, mode_t mode,
                                         std::string_view bytes = {});

  const std::string& path() const { return path_; }
  int descriptor() const { return descriptor_.get(); }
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
  Descriptor descriptor_;
  struct stat metadata_ = {};
};

// The contents of a regular file of at most `limit` bytes.
absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t limit);

// Renames the file `draft` to `path` if it was `written`, so that no reader finds half of it. After
// any failure the draft is removed. `action` is for the error of the rename.
absl::Status PutInPlace(absl::Status written, const std::string& draft, const std::string& path,
                        const char* action = "replace");

// Returns once its entries would survive a power cut.
absl::Status SyncFolder(const std::string& path);

// An error if either cannot be read.
absl::StatusOr<bool> HaveSameBytes(const std::string& one, const std::string& other);

// The digest's 32 bytes.
std::string Sha256Of(std::string_view text);
// In lower-case hex.
std::string HexSha256Of(std::string_view text);

// Up to 256, fit for a key. Throws if the kernel has none.
std::string RandomBytes(size_t count);
// As many, spelled in letters, digits, - and _.
std::string RandomText(size_t bytes);

// Refuses a link, or a folder of another user's; closes one of our own to everyone else. A missing
// one is made if `create`, and is otherwise kNotFound. `variable` is the one that would move it.
absl::Status SecureFolder(const std::string& folder, bool create, const char* variable);

// Returns the path of the working folder. If that was deleted since the last call, this enters
// whatever has been made in its place, or in its first place. For the main thread. `known_as`
// counts if it was deleted before the first call.
const std::string& KeepWorkingFolder(const std::string& known_as = ".");

struct FolderEntry {
  std::string name;
  bool may_lead_further;  // A folder or a link; or the file system does not say.
};

// To these four, whatever cannot be looked at is absent. All but the last follow links.
bool Exists(const std::string& path);
bool IsFolder(const std::string& path);
std::vector<FolderEntry> ListFolder(const std::string& path);
std::optional<std::string> LinkTarget(const std::string& path);

// Whether it is a regular file that we may execute.
bool IsProgram(const std::string& path);
// The first program of that name in `folders`, which are spelled as in PATH.
std::optional<std::string> FindOnPath(const std::string& name, const std::string& folders);
// Where execvp looks if PATH is not set.
inline constexpr const char* kDefaultSearchPath = "/bin:/usr/bin";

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
