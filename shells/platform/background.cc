#include "shells/platform/background.h"

namespace understudy {

void Background::Run(std::function<Conclusion()> work) {
  Job& job = jobs_.emplace_back();
  job.thread = std::jthread([this, &job, work = std::move(work)] {
    job.conclusion = work();
    job.finished = true;
    done_.Wake();
  });
}

void Background::Collect() {
  for (auto job = jobs_.begin(); job != jobs_.end();) {
    if (!job->finished) {
      ++job;
      continue;
    }
    job->thread.join();
    job->conclusion();
    job = jobs_.erase(job);
  }
}

}  // namespace understudy
