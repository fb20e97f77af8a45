// One sign-in, from the server's address to a login. The shell brings the web, the browser and
// chance.

#pragma once

#include <optional>
#include <string>

#include "core/oauth/login.h"

namespace understudy::oauth {

// What the user has asked for. What is empty is taken from the last login, if that has one.
struct Wishes {
  Client client;
  std::string scope;
  Waivers waivers;
  bool is_for_machine = false;
};

struct Chance {
  std::string login_id;
  std::string state;
  std::string verifier;
  std::string challenge;  // The verifier's SHA-256, in base64url.
};

class SignIn {
 public:
  // Finds the provider. `seen` is the challenge that sessions have met since `last`, if any.
  static absl::StatusOr<SignIn> Prepare(const Address& server, Wishes wishes,
                                        const std::optional<Login>& last,
                                        const std::optional<Challenge>& seen, Chance chance,
                                        const Web& web);

  bool is_for_machine() const { return login_.is_for_machine; }
  absl::StatusOr<Login> FinishForMachine(WallTime now, const Web& web) const;

  // Where the browser must come back to; empty for any port of loopback.
  const std::string& fixed_redirect_uri() const { return login_.client.redirect_uri; }
  // Registers, unless a client was given. Returns the address for the browser.
  absl::StatusOr<std::string> Begin(const std::string& redirect_uri, const Web& web);
  // Whether this query of a redirect is the answer to Begin(). Any web page can send others.
  bool IsAnsweredBy(std::string_view query) const;
  absl::StatusOr<Login> Finish(std::string_view query, WallTime now, const Web& web) const;

 private:
  SignIn(Provider provider, Login login, Chance chance)
      : provider_(std::move(provider)), login_(std::move(login)), chance_(std::move(chance)) {}

  absl::Status Register(const Web& web);
  absl::StatusOr<Login> Redeem(const Request& request, WallTime now, const Web& web) const;
  std::string WithHint(std::string failure) const;

  Provider provider_;
  Login login_;  // With no tokens yet.
  Chance chance_;
};

}  // namespace understudy::oauth
