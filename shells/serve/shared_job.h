// A build, or a reading of the channel, that is done once for all the sessions that ask for it.

#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

namespace understudy {

template <typename Asker, typename Outcome>
class SharedJob {
 public:
  SharedJob(std::function<void()> start, std::function<void(Asker, const Outcome&)> deliver)
      : start_(std::move(start)), deliver_(std::move(deliver)) {}

  // What was done so far says nothing of those who ask from now on.
  void OnChanged() {
    ++announced_;
    Invalidate();
  }

  // One who asks again with no news since knows of a change that we do not.
  void Ask(Asker asker) {
    const auto [known, is_new] = asked_at_.try_emplace(asker, announced_);
    if (!is_new && std::exchange(known->second, announced_) == announced_) Invalidate();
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

  void Forget(Asker asker) { asked_at_.erase(asker); }

  bool is_current() const { return last_.has_value(); }
  bool is_outdated() const { return running_ && *running_ != changes_; }

 private:
  void Invalidate() {
    ++changes_;
    last_.reset();
  }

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
  uint64_t announced_ = 0;  // Those of them that every asker has heard of.
  std::map<Asker, uint64_t> asked_at_;
};

}  // namespace understudy
