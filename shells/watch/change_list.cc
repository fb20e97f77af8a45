#include "shells/watch/change_list.h"

namespace understudy {

void ChangeList::Created(const std::string& path) {
  if (!positions_.contains(path) && !open_.contains(path)) EntryFor(path).is_new = true;
}

void ChangeList::Writing(const std::string& path) {
  open_.insert(path);
  Touched(path);
}

void ChangeList::Finished(const std::string& path) {
  open_.erase(path);
  Touched(path);
}

void ChangeList::Touched(const std::string& path) { EntryFor(path).changed = true; }

void ChangeList::Removed(const std::string& path) {
  open_.erase(path);
  Entry& entry = EntryFor(path);
  entry.changed = !entry.is_new;
}

std::vector<WatchedChange> ChangeList::Take() {
  std::vector<WatchedChange> changes;
  for (const Entry& entry : entries_) {
    if (entry.changed) changes.push_back({entry.path, open_.contains(entry.path)});
  }
  entries_.clear();
  positions_.clear();
  return changes;
}

ChangeList::Entry& ChangeList::EntryFor(const std::string& path) {
  const auto [position, added] = positions_.try_emplace(path, entries_.size());
  if (added) entries_.push_back({.path = path});
  return entries_[position->second];
}

}  // namespace understudy
