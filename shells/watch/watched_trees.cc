#include "shells/watch/watched_trees.h"

#include <cerrno>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

using Kind = Interest::Kind;

constexpr int kMaxLinksInLookup = 40;  // The kernel's own limit.

std::vector<std::string> NamesIn(const std::string& path) {
  std::vector<std::string> names = absl::StrSplit(path, '/', absl::SkipEmpty());
  std::erase(names, ".");
  return names;
}

// Without "." and needless slashes. ".." stays, since what it means depends on links.
std::string Tidy(const std::string& path) {
  const std::string tidy = (path.starts_with('/') ? "/" : "") + absl::StrJoin(NamesIn(path), "/");
  return tidy.empty() ? "." : tidy;
}

}  // namespace

absl::Status WatchedTrees::AddNamedPath(const std::string& path) {
  named_paths_.push_back(Tidy(path));
  Refresh({named_paths_.size() - 1, ""}, Files::kKnown);
  return fatal_;
}

std::string WatchedTrees::PathOf(const Place& place) const {
  const std::string& named = named_paths_[place.tree];
  return place.is_named() ? named : JoinPath(named, place.way.substr(1));
}

void WatchedTrees::Refresh(const Place& place, Files files) {
  Forget(place);
  const Place below = place.Child("");
  for (auto next = nodes_.lower_bound(below); next != nodes_.end() &&
                                              next->first.tree == below.tree &&
                                              next->first.way.starts_with(below.way);) {
    Forget(Place((next++)->first));
  }
  if (place.is_named()) {
    Follow(place, files);
  } else {
    ScanEntry(place, files);
  }
}

void WatchedTrees::Forget(const Place& place) {
  const auto node = nodes_.find(place);
  if (node == nodes_.end()) return;
  for (const int watch : node->second.watches) table_.Withdraw(watch, place);
  nodes_.erase(node);
}

bool WatchedTrees::IsWatched(const std::string& file) const {
  for (size_t tree = 0; tree < named_paths_.size() && Exists(file); ++tree) {
    const std::string& named = named_paths_[tree];
    if (file == named) return true;
    if (!IsBelow(file, named)) continue;
    const Place place = {tree, "/" + file.substr(JoinPath(named, "").size())};
    const auto folder = nodes_.find(place.Parent());
    if (folder == nodes_.end()) continue;
    const std::optional<IgnoreRules>& rules = folder->second.rules;
    if (rules.has_value() && !rules->Skips(NameOf(file), /*is_folder=*/false)) return true;
  }
  return false;
}

// Takes in one entry of a watched folder.
void WatchedTrees::ScanEntry(const Place& place, Files files) {
  const Node& parent = nodes_.at(place.Parent());
  const std::string name = NameOf(place.way);
  const std::string real_path = JoinPath(parent.real_path, name);
  const bool is_folder = IsFolder(real_path);
  if (!parent.rules.has_value() || IgnoreRules::IsRuleFile(name) ||
      parent.rules->Skips(name, is_folder)) {
    return;
  }
  if (LinkTarget(real_path).has_value()) {
    Follow(place, files);
  } else if (is_folder) {
    nodes_[place].real_path = real_path;
    ScanFolder(place, files);
  }
  if (files == Files::kNew && !is_folder && Exists(real_path)) changes_.Touched(PathOf(place));
}

// Takes in a named path or a link, either of which may lead anywhere or nowhere.
void WatchedTrees::Follow(const Place& place, Files files) {
  if (place.is_named() && !PathOf(place).starts_with('/')) KeepWorkingFolder();
  Node& node = nodes_[place];
  if (Exists(PathOf(place))) node.real_path = WatchLookup(place, Lookup::kLikelyToSucceed);
  if (node.real_path.empty()) node.real_path = WatchLookup(place, Lookup::kMayFail);
  if (IsFolder(node.real_path)) {
    if (!LeadsBack(place, node.real_path)) ScanFolder(place, files);
  } else if (place.is_named() && !node.real_path.empty()) {
    // A write through a hard link or a bind mount is announced only in that other folder.
    Watch(node.real_path, IN_MODIFY | IN_CLOSE_WRITE, {place, Kind::kTheFile, ""});
  }
}

bool WatchedTrees::LeadsBack(Place place, const std::string& target) const {
  while (!place.is_named()) {
    place = place.Parent();
    const std::string& passed = nodes_.at(place).real_path;
    if (passed == target || IsBelow(passed, target)) return true;
  }
  return false;
}

// Looks the place up name by name as the kernel would, watching each step. Returns where that
// ends, or "" if nothing is there.
std::string WatchedTrees::WatchLookup(const Place& place, Lookup lookup) {
  std::string folder = "/";
  std::vector<std::string> names;
  if (place.is_named()) {
    const std::string& path = named_paths_[place.tree];
    names = NamesIn(path.starts_with('/') ? path : JoinPath(KeepWorkingFolder(), path));
  } else {
    folder = nodes_.at(place.Parent()).real_path;
    names = {NameOf(place.way)};
  }
  for (int links = 0; !names.empty() && links <= kMaxLinksInLookup;) {
    const std::string name = names.front();
    names.erase(names.begin());
    if (name == "..") {
      folder = FolderOf(folder);
      continue;
    }
    const std::string path = JoinPath(folder, name);
    // A folder that holds what we watch cannot be removed or replaced, only moved. Asking about
    // its parent's entries would have every new file in /tmp wake us.
    if (lookup == Lookup::kLikelyToSucceed && !names.empty() && names.front() != ".." &&
        Watch(path, IN_MOVE_SELF | IN_DONT_FOLLOW, {place, Kind::kPassedFolder, ""})) {
      folder = path;
      continue;
    }
    // Writes are asked for only where they matter, or every log in $HOME would wake us.
    const bool is_destination = names.empty() && !IsFolder(path);
    Watch(folder, is_destination ? kAllEvents : kEntryEvents,
          {place, is_destination ? Kind::kDestination : Kind::kOnTheWay, name});
    if (const std::optional<std::string> target = LinkTarget(path)) {
      const std::vector<std::string> detour = NamesIn(*target);
      names.insert(names.begin(), detour.begin(), detour.end());
      if (target->starts_with('/')) folder = "/";
      ++links;
    } else if (Exists(path)) {
      folder = path;
    } else {
      return "";
    }
  }
  return names.empty() ? folder : "";
}

void WatchedTrees::ScanFolder(const Place& place, Files files) {
  Node& node = nodes_.at(place);
  if (!Watch(node.real_path, kAllEvents, {place, Kind::kEveryEntry, ""})) return;
  if (place.is_named()) {
    for (const std::string& parent : IgnoreRules::ParentsInRepository(node.real_path)) {
      Watch(parent, kEntryEvents | IN_CLOSE_WRITE, {place, Kind::kRuleFiles, ""});
    }
    node.rules = IgnoreRules::ForNamedFolder(PathOf(place), node.real_path, ignore_globs_);
  } else if (const std::optional<IgnoreRules>& above = nodes_.at(place.Parent()).rules) {
    node.rules = above->Inside(NameOf(place.way));
  }
  if (const auto git_folder = node.rules ? node.rules->OwnGitFolder() : std::nullopt)
    Watch(*git_folder, IN_MOVED_TO, {place, Kind::kGitIndex, "index"});
  for (const FolderEntry& entry : ListFolder(node.real_path)) {
    if (entry.may_lead_further || files == Files::kNew) ScanEntry(place.Child(entry.name), files);
  }
}

bool WatchedTrees::Watch(const std::string& folder, uint32_t events, const Interest& interest) {
  const std::optional<int> watch = table_.Add(folder, events, interest);
  if (watch) {
    nodes_.at(interest.place).watches.push_back(*watch);
  } else {
    OnWatchRefused(folder, interest);
  }
  return watch.has_value();
}

void WatchedTrees::OnWatchRefused(const std::string& folder, const Interest& interest) {
  const int cause = errno;
  // The folder has just gone, and its parent will say so.
  if (cause == ENOENT || cause == ENOTDIR) return;
  // A parent that we may pass through but not read, such as /home, is no obstacle.
  const bool essential = interest.kind == Kind::kEveryEntry || interest.kind == Kind::kDestination;
  if (cause == EACCES && !essential) return;
  absl::Status error = FileError("watch", folder);
  if (cause == ENOSPC) {
    error = absl::ResourceExhaustedError(
        "cannot watch " + folder +
        ": out of inotify watches; --ignore large folders, or raise the sysctl "
        "fs.inotify.max_user_watches");
  }
  if (cause == ENOSPC || (interest.place.is_named() && essential)) fatal_.Update(error);
  // Once the watches run out, every further folder fails too.
  if (cause != last_refusal_ || problems_.empty()) problems_.emplace_back(error.message());
  last_refusal_ = cause;
}

}  // namespace understudy
