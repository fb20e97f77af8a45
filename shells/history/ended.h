// The instances that have ended, as their histories tell of them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "proto/admin.pb.h"
#include "proto/history.pb.h"

namespace understudy {

// Oldest end first, and without their entries. One that cannot be read has only a problem.
struct Ended {
  std::string path;
  v1::InstanceList::Instance instance;
};
std::vector<Ended> ListEnded();

void ForEachEvent(const v1::HistoryRecord& history,
                  const std::function<void(const v1::LifecycleEvent&)>& on_event);
void ForEachLine(const v1::HistoryRecord& history,
                 const std::function<void(const v1::LogLine&)>& on_line);

}  // namespace understudy
