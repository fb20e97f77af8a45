#include "shells/process/file_activity.h"

namespace understudy {

bool FileActivity::WroteFile(Child& child, ByteCount taken) {
  const auto printed = [&] {
    const auto waiting = [](const Descriptor& end) {
      return BytesInPipe(end.get()).value_or(ByteCount{});
    };
    return static_cast<int64_t>(
        (taken + waiting(child.pipes().output) + waiting(child.pipes().errors)).value);
  };
  // It may print while we look, so the least that it wrote by now is set against the most by then.
  const int64_t printed_before = printed();
  const Written written = WrittenByTree(child.pid());
  const bool wrote = !last_ || written.to_storage > last_->to_storage ||
                     written.by_calls - printed() > last_->by_calls;
  last_ = {written.by_calls - printed_before, written.to_storage};
  return wrote;
}

}  // namespace understudy
