#include "shells/history/messages.h"

#include <google/protobuf/util/time_util.h>

#include <utility>

#include "core/base/text.h"

namespace understudy {

google::protobuf::Timestamp TimestampOf(std::chrono::system_clock::time_point time) {
  const auto since_epoch = std::chrono::duration_cast<Duration>(time.time_since_epoch());
  return google::protobuf::util::TimeUtil::MicrosecondsToTimestamp(since_epoch.count());
}

v1::LifecycleEvent EventOf(const History::Entry& entry, uint64_t lost) {
  v1::LifecycleEvent event;
  event.set_sequence(entry.first_line);
  *event.mutable_time() = TimestampOf(entry.time);
  event.set_kind(std::string(NameOf(entry.occurrence.value_or(Occurrence{}))));
  event.set_worker(NumberOf(entry.worker.value_or(WorkerId{})));
  event.set_message(RepairUtf8(entry.text.view()));
  event.set_lost(lost);
  return event;
}

std::vector<v1::LogLine> LinesOf(const History::Entry& entry, uint64_t lost) {
  v1::LogLine line;
  *line.mutable_time() = TimestampOf(entry.time);
  line.set_source(entry.occurrence
                      ? v1::LogLine::SOURCE_UNDERSTUDY
                      : (entry.worker ? v1::LogLine::SOURCE_WORKER : v1::LogLine::SOURCE_BUILD));
  line.set_worker(NumberOf(entry.worker.value_or(WorkerId{})));
  std::vector<v1::LogLine> lines;
  for (const std::string_view text : Lines(entry.text.view())) {
    line.set_text(RepairUtf8(text));
    line.set_lost(std::exchange(lost, 0));
    lines.push_back(line);
  }
  return lines;
}

}  // namespace understudy
