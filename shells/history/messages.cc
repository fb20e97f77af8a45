#include "shells/history/messages.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <utility>

#include "core/base/text.h"

namespace understudy {
namespace {

// Later than this, a time would overflow the clock's nanoseconds.
constexpr Duration kLatestTime = 250 * 365 * 24h;

v1::HistoryRecord::Entry EncodeEntry(const History::Entry& entry) {
  v1::HistoryRecord::Entry encoded;
  encoded.set_microseconds(
      std::chrono::duration_cast<Duration>(entry.time.time_since_epoch()).count());
  encoded.set_occurrence(static_cast<int>(entry.occurrence.value_or(Occurrence{})));
  encoded.set_worker(NumberOf(entry.worker.value_or(WorkerId{})));
  encoded.set_text(std::string(entry.text.view()));
  encoded.set_first_line(entry.first_line);
  return encoded;
}

// Calls `visit(entry, lost)` in order.
template <typename Visit>
void ForEachEntry(const google::protobuf::RepeatedPtrField<v1::HistoryRecord::Entry>& entries,
                  const Visit& visit) {
  uint64_t next = 1;
  for (const v1::HistoryRecord::Entry& encoded : entries) {
    if (encoded.first_line() < next) continue;
    const History::Entry entry = DecodeEntry(encoded);
    visit(entry, entry.first_line - next);
    next = entry.first_line + entry.lines;
  }
}

}  // namespace

History::Entry DecodeEntry(const v1::HistoryRecord::Entry& entry) {
  const bool is_ours = entry.occurrence() != 0;
  return {.occurrence =
              is_ours ? std::optional(static_cast<Occurrence>(entry.occurrence())) : std::nullopt,
          .worker = entry.worker() != 0 ? std::optional(WorkerId{entry.worker()}) : std::nullopt,
          .text = SharedText(entry.text()),
          .time = std::chrono::system_clock::time_point(
              std::clamp(Duration(entry.microseconds()), Duration(), kLatestTime)),
          .first_line = entry.first_line(),
          .lines = is_ours ? 1 : static_cast<uint64_t>(std::ranges::count(entry.text(), '\n'))};
}

void CopyEntries(const History& history, uint64_t& next,
                 google::protobuf::RepeatedPtrField<v1::HistoryRecord::Entry>& copies) {
  while (next < history.end()) {
    const std::vector<History::Entry> entries =
        history.Read(next, 0s).value_or(std::vector<History::Entry>());
    if (entries.empty()) return;
    for (const History::Entry& entry : entries) copies.Add(EncodeEntry(entry));
    next = entries.back().first_line + entries.back().lines;
  }
}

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

void ForEachEvent(const v1::HistoryRecord& history,
                  const std::function<void(const v1::LifecycleEvent&)>& on_event) {
  ForEachEntry(history.events(),
               [&](const History::Entry& entry, uint64_t lost) { on_event(EventOf(entry, lost)); });
}

void ForEachLine(const v1::HistoryRecord& history,
                 const std::function<void(const v1::LogLine&)>& on_line) {
  ForEachEntry(history.log(), [&](const History::Entry& entry, uint64_t lost) {
    for (const v1::LogLine& line : LinesOf(entry, lost)) on_line(line);
  });
}

}  // namespace understudy
