#include "shells/watch/inspect.h"

#include <dirent.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

namespace understudy {

std::optional<std::string> LinkTarget(const std::string& path) {
  std::string target(PATH_MAX, '\0');
  const ssize_t size = readlink(path.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return target.substr(0, static_cast<size_t>(size));
}

bool IsFolder(const std::string& path) {
  struct stat metadata = {};
  return stat(path.c_str(), &metadata) == 0 && S_ISDIR(metadata.st_mode);
}

bool Exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

bool IsNewEmptyFile(const std::string& path) {
  struct stat metadata = {};
  return lstat(path.c_str(), &metadata) == 0 && S_ISREG(metadata.st_mode) &&
         metadata.st_size == 0 && metadata.st_nlink == 1;
}

bool IsSpecialFile(const std::string& path) {
  struct stat metadata = {};
  return lstat(path.c_str(), &metadata) == 0 &&
         (S_ISSOCK(metadata.st_mode) || S_ISFIFO(metadata.st_mode));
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

}  // namespace understudy
