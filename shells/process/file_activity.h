// Tells whether a worker's process tree is writing files.
//
// The kernel does not count files apart, so whatever the tree writes counts, but for its output to
// us and its event loop's wake-ups. The error is on the side of giving a worker more time.
#pragma once

#include <optional>
#include <vector>

#include "core/base/units.h"
#include "shells/platform/process_table.h"
#include "shells/process/process_tree.h"

namespace understudy {

class FileActivity {
 public:
  // Since the last call; true at the first. `taken` is all that we have read of its two outputs.
  bool WroteFile(const ProcessTree& tree, const TreePipes& pipes, ByteCount taken);
  // The same, of members that are known already.
  bool WroteFile(const std::vector<ProcessInfo>& members, const TreePipes& pipes, ByteCount taken);

  // As of the last call.
  int64_t written_to_storage() const { return last_.value_or(Written{}).to_storage; }

 private:
  std::optional<Written> last_;
};

// Counts what a worker writes to files, cheaply enough to ask between calls.
class DiskWrites {
 public:
  // Only its present members count, and the children that they reap: to find them takes far longer
  // than a count.
  explicit DiskWrites(const ProcessTree& tree) : members_(tree.Members()) {}

  // It rises if they have written since the last call. `taken` is as for FileActivity.
  ByteCount Count(const TreePipes& pipes, ByteCount taken);

 private:
  std::vector<ProcessInfo> members_;
  FileActivity activity_;
  uint64_t unstored_ = 0;
};

}  // namespace understudy
