#include "shells/watch/watch_table.h"

#include <unistd.h>

#include <cstring>
#include <utility>

namespace understudy {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
// Enough for a full queue of the default size, yet a tireless writer cannot keep us here.
constexpr int kMaxReadsPerDrain = 32;

// No entry has this name.
constexpr const char* kAnyEntry = "/";

std::string SubjectOf(const Interest& interest) {
  const bool wants_any =
      interest.kind == Interest::Kind::kEveryEntry || interest.kind == Interest::Kind::kRuleFiles;
  return wants_any ? kAnyEntry : interest.name;
}

}  // namespace

WatchTable::WatchTable(Descriptor inotify)
    : inotify_(std::move(inotify)), buffer_(kReadBytes, '\0') {}

std::optional<int> WatchTable::Add(const std::string& folder, uint32_t events,
                                   const Interest& interest) {
  if (interest.kind != Interest::Kind::kTheFile) events |= IN_ONLYDIR;
  const int number =
      inotify_add_watch(descriptor(), folder.c_str(), events | IN_MASK_ADD | IN_EXCL_UNLINK);
  if (number < 0) return std::nullopt;
  Watch& watch = watches_[number];
  watch.path = folder;
  watch.entries.emplace(interest.place, Entry{interest, events});
  watch.by_subject.emplace(SubjectOf(interest), interest.place);
  ++watch.wanted[events];
  return number;
}

void WatchTable::Withdraw(int watch, const Place& place) {
  Watch& from = watches_[watch];
  while (const auto entry = from.entries.extract(place)) {
    from.by_subject.erase({SubjectOf(entry.mapped().interest), place});
    if (--from.wanted[entry.mapped().events] == 0) from.wanted.erase(entry.mapped().events);
  }
  maybe_unused_.insert(watch);
}

bool WatchTable::Release() {
  const std::set<int> watches = std::exchange(maybe_unused_, {});
  for (const int watch : watches) {
    // If its path leads to another folder by now, it is that folder's watch that was changed.
    if (const int changed = Narrow(watch); changed >= 0 && changed != watch) Narrow(changed);
  }
  return !watches.empty();
}

// Returns the watch that this changed.
int WatchTable::Narrow(int watch) {
  const Watch& narrowed = watches_[watch];
  if (narrowed.entries.empty()) {
    inotify_rm_watch(descriptor(), watch);
    watches_.erase(watch);
    return watch;
  }
  uint32_t events = IN_EXCL_UNLINK;
  for (const auto& [wanted, count] : narrowed.wanted) events |= wanted;
  return inotify_add_watch(descriptor(), narrowed.path.c_str(), events);
}

std::vector<Interest> WatchTable::InterestsIn(int watch, const std::string& name) const {
  std::vector<Interest> interests;
  const auto found = watches_.find(watch);
  if (found == watches_.end()) return interests;
  const Watch& in = found->second;
  if (name.empty()) {
    for (const auto& [place, entry] : in.entries) interests.push_back(entry.interest);
    return interests;
  }
  for (const std::string& subject : {std::string(kAnyEntry), name}) {
    for (auto at = in.by_subject.lower_bound({subject, Place{}});
         at != in.by_subject.end() && at->first == subject; ++at) {
      for (auto [entry, end] = in.entries.equal_range(at->second); entry != end; ++entry) {
        if (SubjectOf(entry->second.interest) == subject)
          interests.push_back(entry->second.interest);
      }
    }
  }
  return interests;
}

void WatchTable::ReadEvents(const OnEvent& on_event) {
  for (int reads = 0; reads < kMaxReadsPerDrain; ++reads) {
    const ssize_t size = read(descriptor(), buffer_.data(), buffer_.size());
    if (size <= 0) break;
    for (size_t offset = 0; offset < static_cast<size_t>(size);) {
      inotify_event event = {};
      std::memcpy(&event, &buffer_[offset], sizeof event);
      offset += sizeof event;
      on_event(event.wd, event.mask, event.len > 0 ? &buffer_[offset] : "");
      offset += event.len;
    }
  }
}

}  // namespace understudy
