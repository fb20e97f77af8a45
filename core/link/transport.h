// What a Link and its shell say to each other: HTTP requests, and what becomes of them.
//
// A link never sees a URL or a credential. The shell holds those, and masks them in every error.

#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/base/units.h"
#include "core/http/exchange_id.h"
#include "core/http/headers.h"
#include "core/wire/line.h"

namespace understudy::link {

// Sent at most once, and no redirect is followed. It takes the place of its exchange's last one.
// The outcome is a Refused, or an Ended; an Opened and then any number of Received may precede
// that.
struct Request {
  std::string method;
  std::vector<Header> headers;
  SharedText body = {};
  Timeout limit = {};
  bool is_redirected = false;       // It goes where the last reply points, and not to the endpoint.
  bool renews_credentials = false;  // Those of the last request were refused.
};

// The exchange is over. If its response is still open, that is closed.
struct HangUp {};

struct Order {
  ExchangeId exchange;
  std::variant<Request, HangUp> what;
};

// The head of a response with a status of success.
struct Opened {
  bool is_stream = false;
  std::string session_id = {};
};

// A JSON body, or one message of an event stream.
struct Received {
  Line line;
};

// Where a Location header points, as seen from the endpoint.
struct Redirection {
  std::string origin;  // Empty for the endpoint's own.
  bool leaves_tls = false;
  bool enters_loopback = false;
  bool has_password = false;
};

// A response with any other status.
struct Refused {
  int status = 0;
  std::string body = {};  // Its start, on one line.
  Duration retry_after = {};
  Duration took = {};          // From when the request began to leave.
  bool has_challenge = false;  // It has a WWW-Authenticate header.
  bool can_renew = false;      // The shell may be able to get other credentials.
  std::optional<Redirection> redirection = {};
  std::string sign_in = {};    // How the user can sign in, if that would help.
  bool has_new_login = false;  // The user has signed in anew while we ran.
};

struct Ended {
  // The numbers are part of the trace format. After the last two, not a byte of the request has
  // left.
  enum class How { kInOrder = 1, kCut = 2, kUnreachable = 3, kImpossible = 4 };

  How how = How::kInOrder;
  std::string why = {};  // Unless in order. It continues "The server".
  std::string remedy = {};
  // What its event stream said.
  std::optional<std::string> last_event_id = {};
  std::optional<Duration> retry = {};
};

// The link's deadline has come. It names no exchange.
struct Tick {};

struct Input {
  Instant at;
  ExchangeId exchange;
  std::variant<Opened, Received, Refused, Ended, Tick> what;
};

}  // namespace understudy::link
