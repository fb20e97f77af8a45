// Sessions' ids. With a key, an id carries its session's opening and an expiry, signed:
//
//   1.RANDOM.EXPIRY.OPENING.SIGNATURE

#pragma once

#include <chrono>
#include <deque>
#include <optional>
#include <set>
#include <string>

#include "core/json/view.h"

namespace understudy {

class SessionIds {
 public:
  using Time = std::chrono::system_clock::time_point;
  static constexpr std::chrono::hours kLifetime{24};

  explicit SessionIds(std::optional<std::string> key) : key_(std::move(key)) {}

  // `opening` is the params of initialize. One that is too large for a header gets a plain id.
  std::string Issue(JsonView opening, Time now) const;
  // Empty if the id is plain, forged, expired or revoked.
  std::optional<std::string> OpeningIn(const std::string& id, Time now) const;
  // Only this process knows of that, and only of the last 65,536.
  void Revoke(const std::string& id);

 private:
  std::string Sign(std::string_view text) const;

  std::optional<std::string> key_;
  std::set<std::string> revoked_;
  std::deque<std::string> revocations_;
};

}  // namespace understudy
