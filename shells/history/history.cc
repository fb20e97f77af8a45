#include "shells/history/history.h"

#include <algorithm>
#include <iterator>

namespace understudy {
namespace {

// Keeps short the time for which a reader holds the lock.
constexpr ptrdiff_t kEntriesPerRead = 32;
constexpr ptrdiff_t kFirstSetsApart = 4;
constexpr size_t kMostSetsApart = 16;

}  // namespace

History::Entry History::Add(Entry entry) {
  const std::string_view text = entry.text.view();
  entry.time = std::chrono::system_clock::now();
  if (!entry.occurrence) entry.lines = std::count(text.begin(), text.end(), '\n');
  const std::lock_guard lock(mutex_);
  entry.first_line = end_;
  end_ += entry.lines;
  bytes_ += {text.size()};
  entries_.push_back(entry);
  while (entries_.size() > max_entries_ || (bytes_ > max_bytes_ && entries_.size() > 1)) {
    bytes_ -= {entries_.front().text.size()};
    entries_.pop_front();
  }
  changed_.notify_all();
  return entry;
}

void History::Restore(const std::vector<Entry>& entries) {
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries) {
    // What comes before a gap had been set apart.
    if (entry.first_line > end_ && !entries_.empty()) {
      apart_.emplace_back(entries_.begin(), entries_.end());
      entries_.clear();
      bytes_ = {};
    }
    if (entry.first_line < end_) continue;
    entries_.push_back(entry);
    bytes_ += {entry.text.size()};
    end_ = entry.first_line + entry.lines;
  }
}

void History::SetApart(std::vector<Entry> entries) {
  const std::lock_guard lock(mutex_);
  if (apart_.size() >= kMostSetsApart) apart_.erase(apart_.begin() + kFirstSetsApart);
  apart_.push_back(std::move(entries));
}

void History::Close() {
  const std::lock_guard lock(mutex_);
  closed_ = true;
  changed_.notify_all();
}

uint64_t History::begin() const {
  const std::lock_guard lock(mutex_);
  uint64_t oldest = entries_.empty() ? end_ : entries_.front().first_line;
  for (const std::vector<Entry>& set : apart_) {
    if (!set.empty()) oldest = std::min(oldest, set.front().first_line);
  }
  return oldest;
}

uint64_t History::end() const {
  const std::lock_guard lock(mutex_);
  return end_;
}

std::optional<std::vector<History::Entry>> History::Read(uint64_t next, Duration patience) const {
  std::unique_lock lock(mutex_);
  changed_.wait_for(lock, patience, [&] { return closed_ || next < end_; });
  if (closed_ && next >= end_) return std::nullopt;
  const uint64_t ring_begins = entries_.empty() ? end_ : entries_.front().first_line;
  if (next < ring_begins) {
    std::vector<Entry> older;
    for (const std::vector<Entry>& set : apart_) {
      std::ranges::copy_if(set, std::back_inserter(older), [&](const Entry& entry) {
        return entry.first_line >= next && entry.first_line < ring_begins;
      });
    }
    std::ranges::sort(older, {}, &Entry::first_line);
    if (!older.empty()) return older;
  }
  const auto first =
      std::partition_point(entries_.begin(), entries_.end(),
                           [&](const Entry& entry) { return entry.first_line < next; });
  return std::vector<Entry>(first, first + std::min(entries_.end() - first, kEntriesPerRead));
}

}  // namespace understudy
