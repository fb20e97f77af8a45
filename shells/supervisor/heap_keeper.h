// Keeps the memory of large frames while they keep coming, and gives it back when they stop.
//
// By default glibc maps each large block afresh, and the page faults then cost more than reading,
// checking and writing the frame together.
#pragma once

#include <memory>
#include <vector>

#include "shells/platform/loop.h"
#include "shells/supervisor/observer.h"

namespace understudy {

class HeapKeeper final : public Observer {
 public:
  explicit HeapKeeper(Loop& loop);

  void OnStep(const Event& event, const std::vector<Action>& actions) override;

 private:
  Timer release_;
  std::vector<std::weak_ptr<const void>> huge_requests_;  // The core keeps each until its answer.
};

}  // namespace understudy
