// What an HTTP status other than success means for the message that got it.

#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/event.h"

namespace understudy {

struct Reply {
  int status = 0;
  std::string body;          // Its start, on one line.
  bool had_session = false;  // The request named one.
  bool asks_for_oauth = false;
  Duration retry_after = {};
  bool is_from_elsewhere = false;  // After a redirect.
};

// Whether it says that the server does not know the session that the request named.
bool SaysSessionIsUnknown(const Reply& reply, const RequestId& id);

// The server's own error for `request`, under that request's id; or else the failure, for no worker
// yet.
std::variant<SharedText, event::RequestFailed> JudgeReply(const Reply& reply, const Frame& request);

}  // namespace understudy
