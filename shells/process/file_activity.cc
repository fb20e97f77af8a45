#include "shells/process/file_activity.h"

#include <algorithm>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

// An event loop wakes itself through an eventfd, which takes exactly 8 bytes at a time.
bool AreWakeUps(int64_t bytes, int64_t calls) { return bytes % 8 == 0 && bytes <= 8 * calls; }

}  // namespace

bool FileActivity::WroteFile(const ProcessTree& tree, const TreePipes& pipes, ByteCount taken) {
  return WroteFile(tree.Members(), pipes, taken);
}

bool FileActivity::WroteFile(const std::vector<ProcessInfo>& members, const TreePipes& pipes,
                             ByteCount taken) {
  const auto printed = [&] {
    const ByteCount waiting = BytesInPipe(pipes.output.get()) + BytesInPipe(pipes.errors.get());
    return static_cast<int64_t>((taken + waiting).value);
  };
  // It may print while we look, so the least that it wrote by now is set against the most by then.
  const int64_t printed_before = printed();
  const Written written = WrittenBy(members);
  const int64_t bytes = last_ ? written.by_calls - printed() - last_->by_calls : 0;
  const bool wrote = !last_ || written.to_storage > last_->to_storage ||
                     (bytes > 0 && !AreWakeUps(bytes, written.calls - last_->calls));
  last_ = {written.calls, written.by_calls - printed_before, written.to_storage};
  return wrote;
}

ByteCount DiskWrites::Count(const TreePipes& pipes, ByteCount taken) {
  // A tmpfs is no storage to the kernel. But what went to no pipe of ours or socket went to a file.
  const auto has_socket = [](const ProcessInfo& member) { return HoldsASocket(member.id.pid); };
  if (activity_.WroteFile(members_, pipes, taken) && std::ranges::none_of(members_, has_socket))
    ++unstored_;
  return {static_cast<uint64_t>(activity_.written_to_storage()) + unstored_};
}

}  // namespace understudy
