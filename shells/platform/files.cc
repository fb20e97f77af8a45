#include "shells/platform/files.h"

#include <dirent.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <system_error>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace understudy {
namespace {

constexpr size_t kChunkBytes = size_t{64} << 10;

absl::Status ForEachChunk(const OpenFile& file,
                          const std::function<absl::Status(std::string_view)>& consume) {
  std::string chunk(kChunkBytes, '\0');
  while (true) {
    const ssize_t count = read(file.descriptor(), chunk.data(), chunk.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return FileError("read", file.path());
    if (count == 0) return absl::OkStatus();
    absl::Status consumed = consume({chunk.data(), static_cast<size_t>(count)});
    if (!consumed.ok()) return consumed;
  }
}

// OpenSSL's newer interface first loads all its algorithms, which takes longer than our whole
// start.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
class Sha256Hasher {
 public:
  Sha256Hasher() { SHA256_Init(&context_); }
  void Add(std::string_view bytes) { SHA256_Update(&context_, bytes.data(), bytes.size()); }
  std::string Finish() {
    std::string digest(SHA256_DIGEST_LENGTH, '\0');
    SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &context_);
    return digest;
  }

 private:
  SHA256_CTX context_{};
};
#pragma GCC diagnostic pop

}  // namespace

absl::Status FileError(const char* action, const std::string& path) {
  const int cause = errno;
  return {cause == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          absl::StrCat("cannot ", action, " ", path, ": ", ErrorText(cause))};
}

absl::StatusOr<OpenFile> OpenFile::Open(const std::string& path, int flags) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NONBLOCK | O_NOCTTY, 0600);
  if (descriptor < 0 && errno == ELOOP && (flags & O_NOFOLLOW) != 0) {
    return absl::FailedPreconditionError(path + " is a symbolic link; use the file itself");
  }
  if (descriptor < 0) return FileError("open", path);
  OpenFile file(path, descriptor);
  if (fstat(descriptor, &file.metadata_) != 0) return FileError("inspect", path);
  return file;
}

absl::StatusOr<OpenFile> OpenFile::Create(const std::string& path, mode_t mode,
                                          std::string_view bytes) {
  absl::StatusOr<OpenFile> file = Open(path, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.ok()) return file;
  if (fchmod(file->descriptor(), mode) != 0) return FileError("set the mode of", path);
  if (absl::Status written = file->Write(bytes); !written.ok()) return written;
  return file;
}

absl::StatusOr<std::string> OpenFile::ReadAtMost(size_t limit) const {
  std::string text;
  absl::Status status = ForEachChunk(*this, [&](std::string_view chunk) {
    text += chunk;
    if (text.size() <= limit) return absl::OkStatus();
    return absl::FailedPreconditionError(
        absl::StrCat(path_, " is larger than the limit of ", limit, " bytes"));
  });
  if (!status.ok()) return status;
  return text;
}

absl::StatusOr<std::string> OpenFile::Sha256() const {
  Sha256Hasher hasher;
  absl::Status status = ForEachChunk(*this, [&](std::string_view chunk) {
    hasher.Add(chunk);
    return absl::OkStatus();
  });
  if (!status.ok()) return status;
  return absl::BytesToHexString(hasher.Finish());
}

absl::Status OpenFile::CopyTo(const OpenFile& destination) const {
  return ForEachChunk(*this, [&](std::string_view chunk) { return destination.Write(chunk); });
}

absl::Status OpenFile::Write(std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor(), bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return FileError("write", path_);
    bytes.remove_prefix(static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

absl::Status OpenFile::Sync() const {
  return fsync(descriptor()) == 0 ? absl::OkStatus() : FileError("flush", path_);
}

absl::StatusOr<std::string> ReadSmallFile(const std::string& path, size_t limit) {
  const absl::StatusOr<OpenFile> file = OpenFile::Open(path, O_RDONLY);
  if (!file.ok()) return file.status();
  if (!S_ISREG(file->metadata().st_mode)) {
    return absl::FailedPreconditionError(path + " is not a regular file");
  }
  return file->ReadAtMost(limit);
}

absl::Status PutInPlace(absl::Status written, const std::string& draft, const std::string& path,
                        const char* action) {
  if (written.ok() && std::rename(draft.c_str(), path.c_str()) != 0)
    written = FileError(action, path);
  if (!written.ok()) unlink(draft.c_str());
  return written;
}

absl::Status SyncFolder(const std::string& path) {
  const absl::StatusOr<OpenFile> folder = OpenFile::Open(path, O_RDONLY | O_DIRECTORY);
  return folder.ok() ? folder->Sync() : folder.status();
}

absl::Status SecureFolder(const std::string& folder, bool create, const char* variable) {
  if (create && mkdir(folder.c_str(), S_IRWXU) != 0 && errno != EEXIST)
    return FileError("make", folder);
  struct stat found {};
  if (lstat(folder.c_str(), &found) != 0) return FileError("find", folder);
  if (!S_ISDIR(found.st_mode) || found.st_uid != geteuid()) {
    const char* fault = S_ISLNK(found.st_mode)
                            ? " is a link"
                            : (S_ISDIR(found.st_mode) ? " is another user's" : " is no folder");
    return absl::PermissionDeniedError(
        absl::StrCat(folder, fault, "; remove it, or set ", variable));
  }
  if ((found.st_mode & S_ISVTX) != 0) {
    return absl::PermissionDeniedError(absl::StrCat(folder, " is shared by all users; set ",
                                                    variable, " to a folder of your own"));
  }
  if ((found.st_mode & ACCESSPERMS) != S_IRWXU && chmod(folder.c_str(), S_IRWXU) != 0)
    return FileError("protect", folder);
  return absl::OkStatus();
}

const std::string& KeepWorkingFolder(const std::string& known_as) {
  static const std::string kFirstPath = ResolveLinks(".").value_or(known_as);
  static std::string path = kFirstPath;
  if (absl::StatusOr<std::string> found = ResolveLinks("."); found.ok()) {
    path = *std::move(found);
  } else if (chdir(path.c_str()) != 0 && chdir(kFirstPath.c_str()) == 0) {
    path = kFirstPath;
  }
  return path;
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsFolder(const std::string& path) {
  struct stat metadata = {};
  return stat(path.c_str(), &metadata) == 0 && S_ISDIR(metadata.st_mode);
}

std::vector<FolderEntry> ListFolder(const std::string& path) {
  std::vector<FolderEntry> entries;
  DIR* const folder = opendir(path.c_str());
  if (folder == nullptr) return entries;
  while (const dirent* entry = readdir(folder)) {
    const std::string name = entry->d_name;
    if (name == "." || name == "..") continue;
    const int type = entry->d_type;
    entries.push_back({name, type == DT_DIR || type == DT_LNK || type == DT_UNKNOWN});
  }
  closedir(folder);
  return entries;
}

std::optional<std::string> LinkTarget(const std::string& path) {
  std::array<char, PATH_MAX> target = {};
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), size);
}

bool IsProgram(const std::string& path) {
  struct stat metadata = {};
  return stat(path.c_str(), &metadata) == 0 && S_ISREG(metadata.st_mode) &&
         access(path.c_str(), X_OK) == 0;
}

std::optional<std::string> FindOnPath(const std::string& name, const std::string& folders) {
  for (const absl::string_view folder : absl::StrSplit(folders, ':')) {
    if (std::string path = JoinPath(std::string(folder), name); IsProgram(path)) return path;
  }
  return std::nullopt;
}

absl::StatusOr<std::string> ResolveLinks(const std::string& path) {
  std::array<char, PATH_MAX> resolved = {};
  if (realpath(path.c_str(), resolved.data()) == nullptr) return FileError("find", path);
  return std::string(resolved.data());
}

std::string JoinPath(const std::string& folder, const std::string& name) {
  if (folder.empty() || folder == ".") return name;
  return folder.back() == '/' ? folder + name : folder + "/" + name;
}

std::string FolderOf(const std::string& path) {
  const size_t slash = path.rfind('/');
  if (slash == std::string::npos) return ".";
  return slash == 0 ? "/" : path.substr(0, slash);
}

std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }

bool IsBelow(const std::string& path, const std::string& folder) {
  return path != folder && path.starts_with(JoinPath(folder, ""));
}

absl::StatusOr<bool> HaveSameBytes(const std::string& one, const std::string& other) {
  const absl::StatusOr<OpenFile> left = OpenFile::Open(one, O_RDONLY);
  const absl::StatusOr<OpenFile> right = OpenFile::Open(other, O_RDONLY);
  if (!left.ok() || !right.ok()) return left.ok() ? right.status() : left.status();
  const struct stat& known = left->metadata();
  if (known.st_dev == right->metadata().st_dev && known.st_ino == right->metadata().st_ino)
    return true;
  if (known.st_size != right->metadata().st_size) return false;
  std::string ours(kChunkBytes, '\0');
  std::string theirs = ours;
  while (true) {
    const ssize_t count = read(left->descriptor(), ours.data(), ours.size());
    if (count < 0 || read(right->descriptor(), theirs.data(), count) != count)
      return FileError("read", count < 0 ? one : other);
    if (count == 0 || ours != theirs) return count == 0;
  }
}

std::string Sha256Of(std::string_view text) {
  Sha256Hasher hasher;
  hasher.Add(text);
  return hasher.Finish();
}

std::string HexSha256Of(std::string_view text) { return absl::BytesToHexString(Sha256Of(text)); }

std::string RandomBytes(size_t count) {
  std::string bytes(count, '\0');
  if (getentropy(bytes.data(), count) != 0)
    throw std::system_error(errno, std::generic_category(), "cannot draw a random number");
  return bytes;
}

std::string RandomText(size_t bytes) { return absl::WebSafeBase64Escape(RandomBytes(bytes)); }

}  // namespace understudy
