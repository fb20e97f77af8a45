#include "shells/process/file_activity.h"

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
    const auto waiting = [](const Descriptor& end) {
      return BytesInPipe(end.get()).value_or(ByteCount{});
    };
    return static_cast<int64_t>((taken + waiting(pipes.output) + waiting(pipes.errors)).value);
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

}  // namespace understudy
