// Who is let in. It looks only at a request's head, so nothing is read or started for one that is
// not.

#pragma once

#include <absl/status/statusor.h>

#include <optional>
#include <string>
#include <vector>

#include "core/http/admission.h"

namespace understudy {

bool IsPreflight(const ServedRequest& head);

struct Gate {
  // A browser's preflight needs no token.
  std::optional<Denial> Refusal(const ServedRequest& head) const;
  // What lets a page read our answer, if its origin is let in.
  std::vector<Header> CorsHeaders(const ServedRequest& head) const;

  std::optional<std::string> token;  // Empty under --no-auth.
  // Besides localhost and addresses, which DNS cannot be made to mean another.
  std::vector<std::string> hosts;
  std::vector<std::string> origins;  // Besides those on loopback.
};

// The one line of a token's or a key's file. `option` is for errors.
absl::StatusOr<std::string> ReadSecretFile(std::string_view option, const std::string& path);
// The path of the token in the state folder, which is made if it is not there.
absl::StatusOr<std::string> KeepOwnToken();

// Its time says nothing of where they differ.
bool AreEqualSecrets(std::string_view one, std::string_view other);

}  // namespace understudy
