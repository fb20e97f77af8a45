// Runs blocking work off the loop. Each job has a thread that ends with it, where libuv's pool
// would keep four for good.
#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <thread>

#include "shells/platform/loop.h"

namespace understudy {

class Background {
 public:
  // What a job returns: the part of it that must run on the loop's thread.
  using Conclusion = std::function<void()>;

  explicit Background(Loop& loop) : done_(loop, [this] { Collect(); }) {}

  // Waits for running jobs, and drops their conclusions.
  ~Background() = default;

  void Run(std::function<Conclusion()> work);

 private:
  struct Job {
    Conclusion conclusion;
    std::atomic<bool> finished = false;
    std::jthread thread;
  };

  void Collect();

  LoopWakeup done_;
  std::list<Job> jobs_;
};

}  // namespace understudy
