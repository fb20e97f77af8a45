// Sessions' ids. With a key, an id carries its session's opening and an expiry, signed:
//
//   1.RANDOM.EXPIRY.OPENING.SIGNATURE

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "core/hub/plan.h"
#include "core/json/view.h"

namespace understudy {

class SessionIds final : public hub::IdSource {
 public:
  using Time = std::chrono::system_clock::time_point;
  static constexpr std::chrono::hours kLifetime{24};

  explicit SessionIds(std::optional<std::string> key) : key_(std::move(key)) {}

  // `opening` is the params of initialize. One that is too large for a header gets a plain id.
  std::string Issue(JsonView opening, Time now) const;
  // Empty if the id is plain, forged or expired.
  std::optional<std::string> OpeningIn(const std::string& id, Time now) const;
  std::string Issue(JsonView opening) override { return Issue(opening, Time::clock::now()); }
  std::optional<std::string> OpeningIn(const std::string& id) override {
    return OpeningIn(id, Time::clock::now());
  }
  std::string NewIncarnation() override;

 private:
  std::string Sign(std::string_view text) const;

  std::optional<std::string> key_;
};

}  // namespace understudy
