// A history's entries, as the admin service's messages. `lost` counts the lines missing before.
#pragma once

#include <chrono>
#include <vector>

#include "proto/admin.pb.h"
#include "shells/history/history.h"

namespace understudy {

google::protobuf::Timestamp TimestampOf(std::chrono::system_clock::time_point time);
v1::LifecycleEvent EventOf(const History::Entry& entry, uint64_t lost);
std::vector<v1::LogLine> LinesOf(const History::Entry& entry, uint64_t lost);

}  // namespace understudy
