// What the hub is given once: its limits, and the one thing that it cannot make by itself.
#pragma once

#include <optional>
#include <string>

#include "core/json/view.h"
#include "core/settings.h"

namespace understudy::hub {

// Ids must be unguessable, and may be signed. A test's are neither.
class IdSource {
 public:
  virtual ~IdSource() = default;
  // `opening` is the params of initialize.
  virtual std::string Issue(JsonView opening) = 0;
  // Empty unless the id carries its opening, and so lets any replica take its session up.
  virtual std::optional<std::string> OpeningIn(const std::string& id) = 0;
  // For one copy of a session. It has no dot, and sorts after those that any replica made earlier.
  virtual std::string NewIncarnation() = 0;
};

// A window's last line. Its running calls are still answered.
inline constexpr std::string_view kFarewell =
    R"({"jsonrpc":"2.0","method":"notifications/understudy/farewell"})";

struct Plan {
  Settings settings;  // Of each session.
  size_t max_sessions = 64;
  Timeout session_timeout = 30min;
  // It serves windows, and ends once it has had none for `session_timeout`.
  bool is_detached = false;
};

}  // namespace understudy::hub
