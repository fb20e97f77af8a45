// Stops a tree by a StopPlan where no core does: in the reaper, and for `check`.
#pragma once

#include <chrono>

#include "core/base/stop_plan.h"
#include "shells/process/file_activity.h"
#include "shells/process/process_tree.h"

namespace understudy {

class OrderlyStop {
 public:
  // The tree's input has just been closed. SIGTERM comes no sooner than after `delay`.
  OrderlyStop(const ProcessTree& tree, StopTimes times, Duration delay)
      : tree_(tree), plan_(StopPlan::Cause::kReplacement, times), delay_(delay) {}

  // Call often. Returns true once the tree has ended, or is due to be killed. `taken` is all that
  // has been read from `pipes`.
  bool Proceed(const TreePipes& pipes, ByteCount taken);

 private:
  ProcessTree tree_;
  StopPlan plan_;
  Duration delay_;
  std::chrono::steady_clock::time_point began_ = std::chrono::steady_clock::now();
  FileActivity files_;
  SignalRelay signals_;
  bool root_ended_ = false;
};

}  // namespace understudy
