#include "shells/watch/watch_table.h"

#include <unistd.h>

#include <cstring>
#include <utility>

namespace understudy {
namespace {

constexpr size_t kReadBytes = size_t{64} << 10;
// Enough for a full queue of the default size, yet a tireless writer cannot keep us here.
constexpr int kMaxReadsPerDrain = 32;

}  // namespace

WatchTable::WatchTable(int descriptor) : descriptor_(descriptor), buffer_(kReadBytes, '\0') {}

WatchTable::~WatchTable() { close(descriptor_); }

std::optional<int> WatchTable::Add(const std::string& folder, uint32_t events,
                                   const Interest& interest) {
  const int watch = inotify_add_watch(descriptor_, folder.c_str(),
                                      events | IN_MASK_ADD | IN_ONLYDIR | IN_EXCL_UNLINK);
  if (watch < 0) return std::nullopt;
  entries_[watch].push_back({interest, folder, events});
  return watch;
}

void WatchTable::Withdraw(int watch, const Place& place) {
  std::erase_if(entries_[watch], [&](const Entry& each) { return each.interest.place == place; });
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
  const std::vector<Entry>& entries = entries_[watch];
  if (entries.empty()) {
    inotify_rm_watch(descriptor_, watch);
    entries_.erase(watch);
    return watch;
  }
  uint32_t events = IN_ONLYDIR | IN_EXCL_UNLINK;
  for (const Entry& entry : entries) events |= entry.events;
  return inotify_add_watch(descriptor_, entries.back().folder.c_str(), events);
}

std::vector<Interest> WatchTable::InterestsIn(int watch) const {
  std::vector<Interest> interests;
  if (const auto found = entries_.find(watch); found != entries_.end()) {
    for (const Entry& entry : found->second) interests.push_back(entry.interest);
  }
  return interests;
}

void WatchTable::ReadEvents(const OnEvent& on_event) {
  for (int reads = 0; reads < kMaxReadsPerDrain; ++reads) {
    const ssize_t size = read(descriptor_, buffer_.data(), buffer_.size());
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
