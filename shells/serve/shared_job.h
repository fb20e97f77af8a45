// A build, or a reading of the channel, that is done once for all the sessions that ask for it.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace understudy {

template <typename Outcome>
class SharedJob {
 public:
  using Asker = uint64_t;

  SharedJob(std::function<void()> start, std::function<void(Asker, const Outcome&)> deliver)
      : start_(std::move(start)), deliver_(std::move(deliver)) {}

  // What was done so far says nothing of those who ask from now on.
  void OnChanged() {
    ++changes_;
    last_.reset();
  }

  void Ask(Asker asker) {
    if (last_) return deliver_(asker, Outcome(*last_));
    waiting_[asker] = changes_;
    StartIfIdle();
  }

  // One that has failed is done again for the next who asks.
  void OnFinished(const Outcome& outcome, bool has_failed) {
    const uint64_t began_at = std::exchange(running_, std::nullopt).value();
    if (began_at == changes_ && !has_failed) last_ = outcome;
    std::vector<Asker> served;
    std::erase_if(waiting_, [&](const auto& entry) {
      if (entry.second <= began_at) served.push_back(entry.first);
      return entry.second <= began_at;
    });
    for (const Asker asker : served) deliver_(asker, outcome);
    if (!waiting_.empty()) StartIfIdle();
  }

  bool is_outdated() const { return running_ && *running_ != changes_; }

 private:
  void StartIfIdle() {
    if (running_) return;
    running_ = changes_;
    start_();
  }

  std::function<void()> start_;
  std::function<void(Asker, const Outcome&)> deliver_;
  std::map<Asker, uint64_t> waiting_;  // With the changes that each has seen.
  std::optional<uint64_t> running_;
  std::optional<Outcome> last_;
  uint64_t changes_ = 0;
};

}  // namespace understudy
