// This session's side of the turns that the undeclared writes of several sessions take, since each
// may read a file, change it and write it back.
//
// A tool needs no turn once it has run without the server ever writing to disk.

#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/wire/frame.h"

namespace understudy {

class Turns {
 public:
  // Those who wait take the turn after a second, so its holder gives it up a little sooner.
  static constexpr Duration kLength = 900ms;
  static constexpr Duration kLongestWait = 30s;

  bool IsNeededFor(const std::string& tool) const {
    const auto quiet = quiet_turns_.find(tool);
    return saves_ || quiet == quiet_turns_.end() || quiet->second < kQuietTurnsToExcuse;
  }

  void OnAsked(Instant now) { waits_until_ = now + kLongestWait; }
  // Writes may begin until Close(), which comes in the same step.
  void OnGranted(Instant now) {
    waits_until_.reset();
    ends_at_ = now + kLength;
    open_ = true;
    ++grants_;
  }
  void OnSent(const Frame& write) { writes_.emplace_back(write->id, write->tool); }
  void Close() { open_ = false; }
  // It may not have come as far as its save, so it excuses nothing.
  void OnFailed(const RequestId& id) {
    std::erase_if(writes_, [&](const auto& write) { return write.first == id; });
  }
  void End() {
    waits_until_.reset();
    ends_at_.reset();
    for (auto& [id, tool] : std::exchange(writes_, {})) {
      if (!saves_ && quiet_turns_.size() + tried_.size() < kMostTools)
        tried_.push_back(std::move(tool));
    }
  }

  // Whether it is time to count what `worker` has written, before it is sent a write.
  bool TakeLook(WorkerId worker, Instant now) {
    if (saves_ || (looked_at_ == worker && now < next_look_)) return false;
    looked_at_ = worker;
    next_look_ = now + kBetweenLooks;
    return true;
  }
  // What a worker wrote before its first count, as it started, is not held against it.
  void OnCounted(WorkerId worker, ByteCount written) {
    const bool is_comparable = count_ && count_->first == worker;
    saves_ |= is_comparable && written > count_->second;
    for (const std::string& tool : std::exchange(tried_, {}))
      quiet_turns_[tool] += is_comparable ? 1 : 0;
    count_ = {worker, written};
  }

  // The next count may be another program's, which begins elsewhere.
  void ForgetCount() {
    tried_.clear();
    count_.reset();
    looked_at_.reset();
  }
  void OnRival(bool is_news) {
    has_rival_ = true;
    owes_warning_ |= is_news;
  }
  // True once.
  bool TakeWarning() {
    return saves_ && std::exchange(owes_warning_, false) && !std::exchange(warned_, true);
  }

  bool asked() const { return waits_until_.has_value(); }
  bool held() const { return ends_at_.has_value(); }
  bool open() const { return open_; }
  bool saves() const { return saves_; }
  bool has_rival() const { return has_rival_; }
  bool warned() const { return warned_; }
  uint64_t moves() const { return grants_; }
  const std::vector<std::pair<RequestId, std::string>>& writes() const { return writes_; }
  Deadline deadline() const { return ends_at_ ? ends_at_ : waits_until_; }

  void Carry(auto& field) {
    field("saves", saves_);
    field("quiet_turns", quiet_turns_);
    field("has_rival", has_rival_);
    field("owes_warning", owes_warning_);
    field("warned", warned_);
  }
  bool operator==(const Turns&) const = default;

 private:
  static constexpr int kQuietTurnsToExcuse = 2;
  static constexpr size_t kMostTools = 1024;
  static constexpr Duration kBetweenLooks = 50ms;

  Deadline waits_until_;
  Deadline ends_at_;
  bool open_ = false;
  uint64_t grants_ = 0;
  std::vector<std::pair<RequestId, std::string>> writes_;  // Of this turn, with their tools.

  bool saves_ = false;
  std::map<std::string, uint64_t> quiet_turns_;
  std::vector<std::string> tried_;  // Since the last count.
  std::optional<std::pair<WorkerId, ByteCount>> count_;
  std::optional<WorkerId> looked_at_;
  Instant next_look_{};

  bool has_rival_ = false;
  bool owes_warning_ = false;
  bool warned_ = false;
};

}  // namespace understudy
