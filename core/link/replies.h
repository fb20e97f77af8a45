// What a server's refusal means for the message that got it.

#pragma once

#include <string>
#include <variant>

#include "core/event.h"
#include "core/link/transport.h"

namespace understudy::link {

// With what its request was like. An error that came under a status of success is one too.
struct Reply : Refused {
  bool had_session = false;        // The request named one.
  bool is_from_elsewhere = false;  // After a redirect.
};

// A body in a few words: an error's message, a page's title, or else its start.
std::string GistOf(std::string_view body);

// Whether the same request may fare better after a pause.
bool MayPass(const Refused& reply);

// Whether it proves that the request did not run, and yet that one more try is worth its time.
bool DeservesSecondTry(const Refused& reply, const Frame& request);

// Whether it says, beyond doubt, that the server does not know the session that the request named.
bool SaysSessionIsUnknown(const Reply& reply, const RequestId& id);

// Whether it may mean that. It may as well be a tool's own error, about a session of a browser.
bool MayBlameSession(const Reply& reply);

// Whoever sends this status has looked at the request, and gone no further.
bool IsRefusedUnread(const Refused& reply);

// The server's own error for `request`, under that request's id; or else the failure, for no worker
// yet.
std::variant<SharedText, event::RequestFailed> JudgeReply(const Reply& reply, const Frame& request);

}  // namespace understudy::link
