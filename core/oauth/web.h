// The parts of HTTP that OAuth is made of: addresses, forms and challenges.

#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/http/headers.h"

namespace understudy::oauth {

struct Address {
  // It takes only the plainest URLs of HTTP and HTTPS, so that no other parser can find another
  // host in one: no user, no fragment, and nothing but printable ASCII.
  static std::optional<Address> Parse(std::string_view text);

  // The same for all spellings of one endpoint, whatever their queries.
  std::string Canonical() const { return origin + path; }

  std::string text;
  std::string origin;  // In lower case, and without a default port.
  std::string path;    // Without a slash at its end.
  bool is_secure = false;
  bool is_loopback = false;
};

// Whether `server` may send us, or the user's browser, to `target`.
bool MayLeadTo(const Address& server, const Address& target);

// In the order of the fields. Those with no value are left out.
using Form = std::vector<std::pair<std::string_view, std::string>>;
std::string EncodeForm(const Form& form);
std::string EncodeComponent(std::string_view text);
// Empty if a name is repeated.
std::optional<std::map<std::string, std::string>> DecodeForm(std::string_view text);

// The Bearer part of a WWW-Authenticate header.
struct Challenge {
  static std::optional<Challenge> Parse(std::string_view header);

  std::string resource_metadata;
  std::string scope;
  std::string error;
};

// The scopes of both lists, once each. What cannot be a scope is dropped.
std::string JoinScopes(std::string_view some, std::string_view others);

struct Request {
  std::string url;
  std::vector<Header> headers = {};
  std::optional<std::string> body = {};  // With one it is a POST, and else a GET.
};

struct Response {
  int status = 0;  // 0 if there is none. The body then says why.
  std::string body = {};
  std::string challenge = {};
  std::string location = {};  // Absolute.
  bool may_be_read = true;    // The request, that is.
};

// Makes one request, and follows no redirect. It is all the I/O that this folder can do.
using Web = std::function<Response(const Request&)>;

}  // namespace understudy::oauth
