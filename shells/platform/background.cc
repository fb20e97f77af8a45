#include "shells/platform/background.h"

#include <system_error>

#include "shells/platform/blocked_signals.h"

namespace understudy {

void Background::Run(std::function<Conclusion()> work) {
  Job& job = jobs_.emplace_back();
  const auto run = [this, &job, work = std::move(work)] {
    job.conclusion = work();
    job.finished = true;
    done_.Wake();
  };
  try {
    const BlockedSignals blocked;
    job.thread = std::jthread(run);
  } catch (const std::system_error&) {
    run();  // The user's limit of threads is reached, and a pause is better than an end.
  }
}

void Background::Collect() {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    if (!job->finished) {
      ++job;
      continue;
    }
    if (job->thread.joinable()) job->thread.join();
    job->conclusion();
    job = jobs_.erase(job);
  }
}

}  // namespace understudy
