// Finds out who gives tokens for an MCP server, in every revision from 2025-03-26 on.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/oauth/web.h"

namespace understudy::oauth {

// Checks that the user has turned off, for one login. Each error names its own.
struct Waivers {
  bool any_issuer = false;
  bool no_resource = false;
  bool assume_s256 = false;
};

// Each of its addresses is one that the server may lead to.
struct Provider {
  std::string resource;  // What tokens are asked for. Empty if that is waived.
  std::string scope;     // What the server says that it has.

  std::string issuer;
  std::string authorization_endpoint;
  std::string token_endpoint;
  std::string registration_endpoint = {};
  std::string revocation_endpoint = {};
  std::vector<std::string> client_methods = {};
  bool lists_s256 = true;
  bool has_offline_access = false;
  bool is_openid = false;
  bool promises_iss = false;
};

// Asks the server without a token. Empty if it does not turn that away.
absl::StatusOr<std::optional<Challenge>> AskForChallenge(const Address& server, const Web& web);

// kNotFound if the server has made no challenge, and publishes nothing either.
absl::StatusOr<Provider> Discover(const Address& server, const std::optional<Challenge>& challenge,
                                  Waivers waivers, const Web& web);

// "WHO answered HTTP 400: WORDS", or why it did not answer. `who` may be a URL.
std::string DescribeFailure(std::string_view who, const Response& response);

}  // namespace understudy::oauth
