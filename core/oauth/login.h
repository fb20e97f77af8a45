// A login as it is stored, when its token must be renewed, and what a provider's answer does to it.

#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "core/oauth/discovery.h"

namespace understudy::oauth {

// Since 1970. Tokens outlive processes, so a session's own clock will not do.
using WallTime = std::chrono::milliseconds;

struct Client {
  std::string id;
  std::string secret = {};
  std::string method = {};  // Of proving itself at the token endpoint.
  std::string redirect_uri = {};
  // By the user. One that we have registered is not used for another sign-in.
  bool is_given = false;
};

struct Login {
  // A stored format: every later release must read it. kFailedPrecondition for a later one.
  static absl::StatusOr<Login> Parse(std::string_view json);
  std::string Json() const;

  bool has_ended() const { return access_token.empty(); }
  bool can_renew() const { return !has_ended() && (is_for_machine || !refresh_token.empty()); }
  // It is time to get the next token, though this one may still be sent.
  bool IsDue(WallTime now) const;
  // It may have run out by the time that it arrives.
  bool IsSpent(WallTime now) const;

  std::string url;
  std::string id;  // Another for each sign-in.
  std::string issuer;
  std::string resource;
  std::string token_endpoint;
  std::string revocation_endpoint;
  Waivers waivers;
  Client client;
  bool is_for_machine = false;  // By client credentials.
  std::string scope;

  std::string access_token = {};
  std::string refresh_token = {};
  WallTime issued_at{};
  std::optional<WallTime> expires_at = {};
  std::string ending = {};  // Why it has ended, if it has.
};

// Asks for a token with these fields and the login's client and resource.
Request TokenRequest(const Login& login, Form form);
// `asked_at` is from before the request. The login is changed only on success.
absl::Status TakeTokens(Login& login, const Response& response, WallTime asked_at);

Request RenewalRequest(const Login& login);

enum class Renewal {
  kDone,
  kEnded,    // The provider has refused this very token, and the login is over.
  kRefused,  // It objects to something else, which waiting will not mend. The tokens stay.
  kPutOff,
};
struct RenewalOutcome {
  Renewal verdict;
  std::string why = {};  // It holds none of the login's secrets.
};
// `was_cut_off` says that an earlier renewal may have been granted, and its answer never stored.
RenewalOutcome TakeRenewal(Login& login, const Response& response, WallTime asked_at,
                           bool was_cut_off);

// Returns why the provider may still honour its tokens, if it may.
std::optional<std::string> Revoke(const Login& login, const Web& web);

}  // namespace understudy::oauth
