// How one worker's answers are matched to requests, where its ids do not simply say.
#pragma once

#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/wire/frame.h"

namespace understudy {

// Some servers echo the id 7 as "7", or the reverse.
class IdSpellings {
 public:
  void OnSent(const RequestId& id) {
    if (!id.is_string()) {
      numbers_ = true;
    } else if (!numeric_strings_) {
      numeric_strings_ = id.Twin().valid();
    }
  }

  // Whether no call of the client's can have had `id`, not even one that is long over.
  bool CannotBeMeant(const RequestId& id) const {
    return id.is_string() ? !numeric_strings_ : !numbers_;
  }

  void Carry(auto& field) {
    field("numbers", numbers_);
    field("numeric_strings", numeric_strings_);
  }
  bool operator==(const IdSpellings&) const = default;

 private:
  bool numbers_ = false;
  bool numeric_strings_ = false;
};

// Answers that came without a usable id. Each was meant for one of the requests that were open
// then, so once the others are answered, it is known which.
class NamelessAnswers {
 public:
  struct Verdict {
    std::set<RequestId> requests;
    std::string what;

    void Carry(auto& field) {
      field("requests", requests);
      field("what", what);
    }
    bool operator==(const Verdict&) const = default;
  };

  // A server may ignore one of our requests for good, so ours keep no call under suspicion.
  enum class Asker { kClient, kUs };

  void Add(Asker asker, const std::vector<RequestId>& open, std::string what) {
    if (open.empty()) return;
    Pool& pool = pools_[static_cast<size_t>(asker)];
    ++pool.answers;
    pool.suspects.requests.insert(open.begin(), open.end());
    pool.suspects.what = std::move(what);
  }
  void Clear(const RequestId& id) {
    for (Pool& pool : pools_) {
      if (pool.answers > 0) pool.suspects.requests.erase(id);
    }
  }
  std::optional<Verdict> TakeVerdict() {
    for (Pool& pool : pools_) {
      if (pool.answers > 0 && pool.suspects.requests.size() <= pool.answers)
        return std::exchange(pool, {}).suspects;
    }
    return std::nullopt;
  }
  bool any() const { return pools_[0].answers + pools_[1].answers > 0; }

  // Some servers answer each notification so. Of any other, one that a proper answer has followed
  // is over.
  void OnNotified() { ++notifications_; }
  void OnProperAnswer() {
    if (!answers_notifications_) notifications_ = 0;
  }
  // Returns whether a notification explains the one that has come.
  bool BlameNotification(bool no_call_is_open) {
    answers_notifications_ = answers_notifications_ || no_call_is_open;
    if (notifications_ == 0) return no_call_is_open;
    --notifications_;
    return true;
  }

  void Carry(auto& field) {
    field("pools", pools_);
    field("notifications", notifications_);
    field("answers_notifications", answers_notifications_);
  }
  bool operator==(const NamelessAnswers&) const = default;

 private:
  struct Pool {
    Verdict suspects;
    size_t answers = 0;

    void Carry(auto& field) {
      field("suspects", suspects);
      field("answers", answers);
    }
    bool operator==(const Pool&) const = default;
  };

  std::array<Pool, 2> pools_;
  size_t notifications_ = 0;
  bool answers_notifications_ = false;
};

}  // namespace understudy
