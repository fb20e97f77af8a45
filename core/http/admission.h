// Which HTTP requests are turned away, and with what: their heads and bodies must be as the era of
// each demands.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/units.h"
#include "core/http/headers.h"
#include "core/http/messages.h"
#include "core/wire/line.h"

namespace understudy {

struct Accepts {
  bool json = true;
  bool events = true;
};

// With no such header, a client takes anything.
Accepts AcceptsOf(const HeaderMap& headers);

inline constexpr int kBadTransport = -32000;

struct Denial {
  int status;
  int code;
  std::string message;
  std::string data = {};
  std::vector<Header> headers = {};
};

inline Denial NeedsEventStream() {
  return {406, kBadTransport, "Accept must name text/event-stream"};
}

// A JSON-RPC error under an HTTP status. `id` is JSON, or empty.
HttpResponse Denied(const Denial& denial, std::string_view id = {});

// For a request to the endpoint, before its body is read.
std::optional<Denial> FaultOfHead(const ServedRequest& head);
// Empty for a message, or a batch of them.
std::optional<Denial> FaultOfBody(const Line& line);

// For a message that names no session.
bool IsModern(const Frame& message, const HeaderMap& headers);
// Whether the revision's header, if there is one, names one that has a handshake.
bool HasHandshakeVersion(const HeaderMap& headers);

std::optional<Denial> CheckModernRequest(const Frame& request, const HeaderMap& headers,
                                         const ToolHeaders& tools);
// The HTTP status under which revision 2026-07-28 sends this response.
int StatusOfModern(const Frame& response);

// Counts those that are turned away, and says so in the log without flooding it.
class Refusals {
 public:
  struct Tally {
    uint64_t count = 0;
    uint64_t logged = 0;  // The count at the last line.
    Instant quiet_until{};
  };

  // Returns the line for the log, if one is due. `why` holds nothing that the client has sent.
  std::optional<std::string> Add(int status, std::string_view why, Instant now);
  const std::map<int, Tally>& by_status() const { return by_status_; }

 private:
  std::map<int, Tally> by_status_;
};

}  // namespace understudy
