// Says what each inotify event means for the watched paths.
#include "shells/watch/watcher.h"

#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "shells/platform/files.h"

namespace understudy {
namespace {

// Tells a file that its writer has only just opened from a hard link, which arrives whole.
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

}  // namespace

absl::StatusOr<std::unique_ptr<Watcher>> Watcher::Create(
    const std::vector<std::string>& paths, const std::vector<std::string>& ignore_globs,
    Descriptor inotify) {
  if (!inotify) inotify = Descriptor(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  if (!inotify && errno == EMFILE) {
    return absl::ResourceExhaustedError(
        "cannot watch files: out of inotify instances or descriptors; raise the sysctl "
        "fs.inotify.max_user_instances, or ulimit -n");
  }
  if (!inotify) return FileError("start", "inotify");
  std::unique_ptr<Watcher> watcher(new Watcher(std::move(inotify), ignore_globs));
  for (const std::string& path : paths) {
    if (path.empty()) return absl::InvalidArgumentError("cannot watch an empty path");
    if (absl::Status added = watcher->trees_.AddNamedPath(path); !added.ok()) return added;
  }
  return watcher;
}

Watcher::Batch Watcher::Drain() {
  table_.ReadEvents(
      [this](int watch, uint32_t mask, const std::string& name) { OnEvent(watch, mask, name); });
  if (table_.Release()) {
    // Nobody would tell us when these are closed.
    for (const std::string& path : changes_.OpenFiles()) {
      if (!trees_.IsWatched(path)) changes_.Finished(path);
    }
  }
  for (std::string& problem : trees_.TakeProblems()) problems_.push_back(std::move(problem));
  return {changes_.Take(), std::exchange(problems_, {})};
}

void Watcher::OnEvent(int watch, uint32_t mask, const std::string& name) {
  if ((mask & IN_Q_OVERFLOW) != 0) return OnOverflow();
  for (const Interest& interest : table_.InterestsIn(watch, name)) {
    if (!trees_.Has(interest.place)) continue;
    if ((mask & IN_IGNORED) != 0) {
      OnFolderGone(watch, interest.place);
    } else if (interest.kind == Kind::kEveryEntry) {
      if (!name.empty()) OnFolderEvent(interest.place, mask, name);
    } else if (interest.kind == Kind::kPassedFolder) {
      if ((mask & IN_MOVE_SELF) != 0) OnLookupEvent(interest, IN_MOVED_FROM | IN_ISDIR);
    } else if (interest.kind == Kind::kTheFile) {
      OnContentEvent(trees_.PathOf(interest.place), mask);
    } else if (interest.kind == Kind::kGitIndex) {
      OnIndexEvent(interest.place);
    } else if (interest.kind == Kind::kRuleFiles) {
      if (IgnoreRules::IsRuleFile(name)) OnRuleFileEvent(interest.place, mask);
    } else if (name == interest.name) {
      OnLookupEvent(interest, mask);
    }
  }
}

// The folder was deleted or unmounted, and another may be in its place by now.
void Watcher::OnFolderGone(int watch, const Place& place) {
  const WatchedTrees::Node& node = trees_.at(place);
  const bool already_refreshed = std::count(node.watches.begin(), node.watches.end(), watch) == 0;
  if (already_refreshed) return;
  if (place.is_named() && !node.real_path.empty()) changes_.Finished(trees_.PathOf(place));
  trees_.Refresh(place, Files::kNew);
}

void Watcher::OnOverflow() {
  problems_.emplace_back(
      "file events were lost, so every watched path counts as changed; --ignore busy folders, "
      "or raise the sysctl fs.inotify.max_queued_events");
  for (const std::string& path : changes_.OpenFiles()) changes_.Finished(path);
  for (size_t tree = 0; tree < trees_.size(); ++tree) {
    trees_.Refresh({tree, ""}, Files::kKnown);
    changes_.Finished(trees_.PathOf({tree, ""}));
  }
}

void Watcher::OnRuleFileEvent(const Place& folder, uint32_t mask) {
  if ((mask & (kEntryEvents | IN_CLOSE_WRITE)) != 0) trees_.Refresh(folder, Files::kKnown);
}

// Even `git status` rewrites the index.
void Watcher::OnIndexEvent(const Place& folder) {
  const std::optional<IgnoreRules>& rules = trees_.at(folder).rules;
  if (rules && rules->IsIndexOutdated()) trees_.Refresh(folder, Files::kKnown);
}

// Something happened to an entry that the lookup of a named path or a link passes through.
void Watcher::OnLookupEvent(const Interest& interest, uint32_t mask) {
  const std::string path = trees_.PathOf(interest.place);
  const bool is_the_file = interest.kind == Kind::kDestination && (mask & IN_ISDIR) == 0;
  if ((mask & kEntryEvents) == 0) {
    if (is_the_file) OnContentEvent(path, mask);
    return;
  }
  const bool existed = !trees_.at(interest.place).real_path.empty();
  trees_.Refresh(interest.place, Files::kNew);
  if (is_the_file && (mask & IN_CREATE) != 0 && IsNewEmptyFile(path)) {
    changes_.Writing(path);
  } else if (existed || (Exists(path) && !IsFolder(path))) {
    changes_.Finished(path);
  }
}

void Watcher::OnFolderEvent(const Place& folder, uint32_t mask, const std::string& name) {
  if (IgnoreRules::IsRuleFile(name)) return OnRuleFileEvent(folder, mask);
  const std::optional<IgnoreRules>& rules = trees_.at(folder).rules;
  if (!rules.has_value()) return;
  const Place place = folder.Child(name);
  const std::string path = trees_.PathOf(place);
  const bool was_followed = trees_.Has(place);
  if ((mask & IN_ISDIR) != 0) {
    // A change of mode may have made the folder readable.
    const bool may_open = was_followed && !trees_.at(place).rules.has_value();
    if ((mask & kEntryEvents) != 0 || may_open) trees_.Refresh(place, Files::kNew);
    // The files of a deleted folder each had an event; those of a moved one had none.
    if ((mask & IN_MOVED_FROM) != 0 && was_followed) changes_.Removed(path);
    return;
  }
  const bool arrived = (mask & kArrivals) != 0;
  const bool skipped = !was_followed && rules->Skips(name, arrived && IsFolder(path));
  if (skipped) return;
  if ((mask & kEntryEvents) == 0) return OnContentEvent(path, mask);
  if ((mask & IN_CREATE) != 0) changes_.Created(path);
  trees_.Refresh(place, Files::kKnown);
  if (!arrived) return changes_.Removed(path);
  // An empty file is reported once it is written or closed. Calling it open here would be
  // wrong for a lock file, which is made read-only and so never announces its closing.
  if ((mask & IN_CREATE) != 0 && (IsNewEmptyFile(path) || IsSpecialFile(path))) return;
  changes_.Finished(path);
}

void Watcher::OnContentEvent(const std::string& path, uint32_t mask) {
  if (IsSpecialFile(path)) return;
  if ((mask & IN_MODIFY) != 0) {
    changes_.Writing(path);
  } else if ((mask & IN_CLOSE_WRITE) != 0) {
    changes_.Finished(path);
  } else if ((mask & IN_ATTRIB) != 0) {
    changes_.Touched(path);
  }
}

}  // namespace understudy
