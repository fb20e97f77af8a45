// A history's entries, as they are stored and as the admin service's messages.
#pragma once

#include <chrono>
#include <functional>
#include <vector>

#include "proto/admin.pb.h"
#include "proto/history.pb.h"
#include "shells/history/history.h"

namespace understudy {

History::Entry DecodeEntry(const v1::HistoryRecord::Entry& entry);
// Copies the entries from line `next` on, and moves `next` past them.
void CopyEntries(const History& history, uint64_t& next,
                 google::protobuf::RepeatedPtrField<v1::HistoryRecord::Entry>& copies);

google::protobuf::Timestamp TimestampOf(std::chrono::system_clock::time_point time);

// `lost` counts the lines missing before.
v1::LifecycleEvent EventOf(const History::Entry& entry, uint64_t lost);
std::vector<v1::LogLine> LinesOf(const History::Entry& entry, uint64_t lost);

void ForEachEvent(const v1::HistoryRecord& history,
                  const std::function<void(const v1::LifecycleEvent&)>& on_event);
void ForEachLine(const v1::HistoryRecord& history,
                 const std::function<void(const v1::LogLine&)>& on_line);

}  // namespace understudy
