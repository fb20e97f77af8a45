#include "shells/history/ended.h"

#include <algorithm>

#include "core/base/text.h"
#include "shells/history/history_file.h"
#include "shells/history/messages.h"

namespace understudy {
namespace {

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

std::vector<Ended> ListEnded() {
  const std::optional<std::string> folder = HistoryFolder();
  std::vector<Ended> all;
  if (!folder) return all;
  for (std::string& path : EndedHistories(*folder)) {
    absl::StatusOr<v1::HistoryRecord> history = ReadHistory(path);
    v1::InstanceList::Instance& instance = all.emplace_back(Ended{std::move(path), {}}).instance;
    if (!history.ok()) {
      instance.set_problem(RepairUtf8(std::string(history.status().message())));
      continue;
    }
    instance.set_pid(history->status().pid());
    instance.set_name(history->status().name());
    *instance.mutable_status() = std::move(*history->mutable_status());
  }
  std::ranges::stable_sort(all, {}, [](const Ended& ended) {
    const auto& time = ended.instance.status().ending().time();
    return std::pair(time.seconds(), time.nanos());
  });
  return all;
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
