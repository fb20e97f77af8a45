#include "shells/store/state_folder.h"

#include <fcntl.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <tuple>
#include <vector>

#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

constexpr const char* kStateFolderVariable = "UNDERSTUDY_STATE_DIR";

bool IsLocked(const std::string& path) {
  const absl::StatusOr<OpenFile> file = OpenFile::Open(path, O_RDONLY | O_NOFOLLOW);
  return file.ok() && flock(file->descriptor(), LOCK_SH | LOCK_NB) != 0;
}

}  // namespace

std::optional<std::string> OwnHome() {
  std::string home = OwnVariable("HOME");
  if (!home.starts_with('/')) return std::nullopt;
  struct stat folder {};
  if (geteuid() != 0 || stat(home.c_str(), &folder) != 0 || folder.st_uid == 0) return home;
  const passwd* root = getpwuid(0);
  return root != nullptr ? std::optional<std::string>(root->pw_dir) : std::nullopt;
}

std::optional<std::string> StateFolder(const std::string& name) {
  if (const std::string chosen = OwnVariable(kStateFolderVariable); !chosen.empty())
    return JoinPath(chosen, name);
  const std::optional<std::string> home = OwnHome();
  return home ? std::optional(JoinPath(*home, ".local/state/understudy/" + name)) : std::nullopt;
}

absl::Status MakePrivateFolder(const std::string& folder) {
  // If one of these fails, the last step says why.
  for (size_t slash = folder.find('/', 1); slash != std::string::npos;
       slash = folder.find('/', slash + 1))
    mkdir(folder.substr(0, slash).c_str(), S_IRWXU);
  return SecureFolder(folder, /*create=*/true, kStateFolderVariable);
}

void Prune(const std::string& folder, std::string_view ending, Quota quota) {
  namespace fs = std::filesystem;
  struct File {
    fs::file_time_type written;
    ByteCount size;
    std::string path;
    bool in_use = false;
  };
  std::vector<File> files;
  for (const FolderEntry& entry : ListFolder(folder)) {
    const std::string path = JoinPath(folder, entry.name);
    std::error_code gone;
    File file{fs::last_write_time(path, gone), {fs::file_size(path, gone)}, path};
    if (!gone && path.ends_with(ending)) files.push_back(std::move(file));
  }
  const fs::file_time_type oldest = fs::file_time_type::clock::now() - quota.age;
  size_t count = 0;
  ByteCount bytes;
  const auto exceeds = [&](const File& file) {
    return ++count > quota.files || (bytes += file.size) > quota.bytes ||
           (file.written < oldest && !file.in_use);
  };
  if (std::ranges::none_of(files, exceeds)) return;

  for (File& file : files) file.in_use = IsLocked(file.path);
  std::ranges::sort(files, std::greater(),
                    [](const File& file) { return std::tuple(file.in_use, file.written); });
  count = 0;
  bytes = {};
  for (const File& file : files) {
    if (exceeds(file)) unlink(file.path.c_str());
  }
}

}  // namespace understudy
