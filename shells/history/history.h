// A bounded ring of what was logged, written by the loop and read by gRPC's threads. The writer
// never waits for a reader: one that falls behind finds a gap.
#pragma once

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "core/action.h"
#include "core/base/units.h"

namespace understudy {

class History {
 public:
  // A line of ours, or whole lines of a worker or the build. Those stay together as they were
  // read, so that a flood costs the loop little.
  struct Entry {
    std::optional<Occurrence> occurrence;  // Of a line of ours.
    std::optional<WorkerId> worker;
    SharedText text;
    std::chrono::system_clock::time_point time = {};
    uint64_t first_line = 0;  // Lines count from 1.
    uint64_t lines = 1;
  };

  History(size_t max_entries, ByteCount max_bytes)
      : max_entries_(max_entries), max_bytes_(max_bytes) {}

  // Returns it with its time and numbers.
  Entry Add(Entry entry);
  // Takes, in their order, the entries of another program's history, before any is added.
  void Restore(const std::vector<Entry>& entries);
  // Keeps entries that were added before, apart from the ring, so that no flood pushes them out.
  // The first few such sets stay for good, and the latest dozen.
  void SetApart(std::vector<Entry> entries);

  // Nothing more will come.
  void Close();

  // The numbers of the oldest line kept, and of the line that will come next.
  uint64_t begin() const;
  uint64_t end() const;

  // The first few entries from line `next` on, waiting up to `patience` for any. Empty, rather
  // than an empty list, once the history is closed and has no more.
  std::optional<std::vector<Entry>> Read(uint64_t next, Duration patience) const;

 private:
  const size_t max_entries_;
  const ByteCount max_bytes_;
  mutable std::mutex mutex_;
  mutable std::condition_variable changed_;
  std::deque<Entry> entries_;
  std::deque<std::vector<Entry>> apart_;
  ByteCount bytes_;
  uint64_t end_ = 1;
  bool closed_ = false;
};

}  // namespace understudy
