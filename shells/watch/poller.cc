#include "shells/watch/poller.h"

#include <cstdlib>
#include <ctime>

#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr time_t kFreshSeconds = 3;
constexpr size_t kLargestHashedFile = size_t{1} << 20;

}  // namespace

Poller::Poller(std::vector<std::string> paths, std::vector<std::string> ignore_globs)
    : paths_(std::move(paths)), ignore_globs_(std::move(ignore_globs)) {
  Look();
}

std::vector<WatchedChange> Poller::Look() {
  KeepWorkingFolder();
  Scan scan;
  for (const std::string& path : paths_) {
    struct stat metadata {};
    if (stat(path.c_str(), &metadata) != 0) continue;
    if (S_ISDIR(metadata.st_mode)) {
      scan.folders.clear();
      ScanFolder(
          path, metadata,
          IgnoreRules::ForNamedFolder(path, ResolveLinks(path).value_or(path), ignore_globs_),
          scan);
    } else {
      ScanFile(path, metadata, scan);
    }
  }
  for (const auto& [path, sighting] : files_) {
    if (!scan.files.contains(path)) scan.changes.push_back({path});
  }
  files_ = std::move(scan.files);
  return std::move(scan.changes);
}

void Poller::Rewind(std::chrono::system_clock::time_point to) {
  constexpr std::chrono::milliseconds kTickOfFileTimes(10);
  std::erase_if(files_, [&](const auto& file) {
    const auto& [inode, size, modified, modified_fraction, seconds, fraction] = file.second.stamp;
    return std::chrono::seconds(seconds) + std::chrono::nanoseconds(fraction) + kTickOfFileTimes >
           to.time_since_epoch();
  });
}

void Poller::ScanFolder(const std::string& path, const struct stat& metadata,
                        const IgnoreRules& rules, Scan& scan) const {
  if (!scan.folders.emplace(metadata.st_dev, metadata.st_ino).second) return;
  for (const FolderEntry& entry : ListFolder(path)) {
    const std::string child = JoinPath(path, entry.name);
    struct stat found {};
    if (IgnoreRules::IsRuleFile(entry.name) || stat(child.c_str(), &found) != 0 ||
        rules.Skips(entry.name, S_ISDIR(found.st_mode)))
      continue;
    if (S_ISDIR(found.st_mode)) {
      ScanFolder(child, found, rules.Inside(entry.name), scan);
    } else {
      ScanFile(child, found, scan);
    }
  }
}

void Poller::ScanFile(const std::string& path, const struct stat& metadata, Scan& scan) const {
  if (!S_ISREG(metadata.st_mode) || scan.files.contains(path)) return;
  const auto hash = [&] {
    return std::hash<std::string>()(ReadSmallFile(path, kLargestHashedFile).value_or(""));
  };
  Sighting& now = scan.files[path];
  now.stamp = {metadata.st_ino,
               metadata.st_size,
               ModifiedAt(metadata).tv_sec,
               ModifiedAt(metadata).tv_nsec,
               ChangedAt(metadata).tv_sec,
               ChangedAt(metadata).tv_nsec};
  if (std::abs(std::time(nullptr) - metadata.st_mtime) <= kFreshSeconds) now.content_hash = hash();
  const auto before = files_.find(path);
  if (before == files_.end() || before->second.stamp != now.stamp ||
      (before->second.content_hash &&
       before->second.content_hash != (now.content_hash ? now.content_hash : hash()))) {
    scan.changes.push_back({path});
  }
}

}  // namespace understudy
