// The part of a sign-in that takes a person: to the browser, and back to a port on loopback.

#pragma once

#include <functional>
#include <string>

#include "core/oauth/sign_in.h"

namespace understudy {

using SayToUser = std::function<void(const std::string&)>;
using KeepLogin = std::function<absl::Status(const oauth::Login&)>;

// Opens $BROWSER or else the desktop's, and waits for it to come back, or for its last address on
// stdin. `keep` stores the login, before the browser is told of success.
absl::Status SignInWithBrowser(oauth::SignIn& sign_in, const SayToUser& say, const KeepLogin& keep);

}  // namespace understudy
