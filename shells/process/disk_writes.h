// Counts what a worker writes to files, cheaply enough to ask between calls.

#pragma once

#include <algorithm>
#include <vector>

#include "shells/process/file_activity.h"

namespace understudy {

class DiskWrites {
 public:
  // Only its present members count, and the children that they reap: to find them takes far longer
  // than a count.
  explicit DiskWrites(const ProcessTree& tree) : members_(tree.Members()) {}

  // It rises if they have written since the last call. `taken` is as for FileActivity.
  ByteCount Count(const TreePipes& pipes, ByteCount taken) {
    // A tmpfs is no storage to the kernel. But what went to no pipe of ours or socket went to a
    // file.
    const auto has_socket = [](const ProcessInfo& member) { return HoldsASocket(member.id.pid); };
    if (activity_.WroteFile(members_, pipes, taken) && std::ranges::none_of(members_, has_socket))
      ++unstored_;
    return {static_cast<uint64_t>(activity_.written_to_storage()) + unstored_};
  }

 private:
  std::vector<ProcessInfo> members_;
  FileActivity activity_;
  uint64_t unstored_ = 0;
};

}  // namespace understudy
