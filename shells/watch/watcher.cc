// Says what each inotify event means for the watched paths.
#include "shells/watch/watcher.h"

#include <algorithm>
#include <cerrno>
#include <utility>

#include "shells/platform/files.h"
#include "shells/watch/change_list.h"
#include "shells/watch/inspect.h"
#include "shells/watch/watch_table.h"
#include "shells/watch/watched_trees.h"

namespace understudy {

class Watcher::Impl {
 public:
  Impl(int descriptor, std::vector<std::string> ignore_globs)
      : table_(descriptor), trees_(table_, changes_, std::move(ignore_globs)) {}

  int descriptor() const { return table_.descriptor(); }

  absl::Status AddNamedPath(const std::string& path) { return trees_.AddNamedPath(path); }

  Batch Drain() {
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

 private:
  using Files = WatchedTrees::Files;
  using Kind = Interest::Kind;

  void OnEvent(int watch, uint32_t mask, const std::string& name) {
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
  void OnFolderGone(int watch, const Place& place) {
    const WatchedTrees::Node& node = trees_.at(place);
    const bool already_refreshed = std::count(node.watches.begin(), node.watches.end(), watch) == 0;
    if (already_refreshed) return;
    if (place.is_named() && !node.real_path.empty()) changes_.Finished(trees_.PathOf(place));
    trees_.Refresh(place, Files::kNew);
  }

  void OnOverflow() {
    problems_.emplace_back(
        "file events were lost, so every watched path counts as changed; --ignore busy folders, "
        "or raise the sysctl fs.inotify.max_queued_events");
    for (const std::string& path : changes_.OpenFiles()) changes_.Finished(path);
    for (size_t tree = 0; tree < trees_.size(); ++tree) {
      trees_.Refresh({tree, ""}, Files::kKnown);
      changes_.Finished(trees_.PathOf({tree, ""}));
    }
  }

  void OnRuleFileEvent(const Place& folder, uint32_t mask) {
    if ((mask & (kEntryEvents | IN_CLOSE_WRITE)) != 0) trees_.Refresh(folder, Files::kKnown);
  }

  // Even `git status` rewrites the index.
  void OnIndexEvent(const Place& folder) {
    const std::optional<IgnoreRules>& rules = trees_.at(folder).rules;
    if (rules && rules->IsIndexOutdated()) trees_.Refresh(folder, Files::kKnown);
  }

  // Something happened to an entry that the lookup of a named path or a link passes through.
  void OnLookupEvent(const Interest& interest, uint32_t mask) {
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

  void OnFolderEvent(const Place& folder, uint32_t mask, const std::string& name) {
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

  void OnContentEvent(const std::string& path, uint32_t mask) {
    if (IsSpecialFile(path)) return;
    if ((mask & IN_MODIFY) != 0) {
      changes_.Writing(path);
    } else if ((mask & IN_CLOSE_WRITE) != 0) {
      changes_.Finished(path);
    } else if ((mask & IN_ATTRIB) != 0) {
      changes_.Touched(path);
    }
  }

  WatchTable table_;
  ChangeList changes_;
  WatchedTrees trees_;
  std::vector<std::string> problems_;
};

absl::StatusOr<std::unique_ptr<Watcher>> Watcher::Create(
    const std::vector<std::string>& paths, const std::vector<std::string>& ignore_globs,
    int inherited) {
  const int descriptor = inherited >= 0 ? inherited : inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
  if (descriptor < 0 && errno == EMFILE) {
    return absl::ResourceExhaustedError(
        "cannot watch files: out of inotify instances or descriptors; raise the sysctl "
        "fs.inotify.max_user_instances, or ulimit -n");
  }
  if (descriptor < 0) return FileError("start", "inotify");
  auto impl = std::make_unique<Impl>(descriptor, ignore_globs);
  for (const std::string& path : paths) {
    if (path.empty()) return absl::InvalidArgumentError("cannot watch an empty path");
    absl::Status added = impl->AddNamedPath(path);
    if (!added.ok()) return added;
  }
  return std::unique_ptr<Watcher>(new Watcher(std::move(impl)));
}

Watcher::Watcher(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}

Watcher::~Watcher() = default;

int Watcher::descriptor() const { return impl_->descriptor(); }

Watcher::Batch Watcher::Drain() { return impl_->Drain(); }

}  // namespace understudy
