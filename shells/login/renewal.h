// Renews a stored login. Across all of a user's processes, one renewal runs at a time.

#pragma once

#include "core/oauth/login.h"
#include "shells/remote/login_file.h"

namespace understudy {

// Does nothing if the token that was issued at `stale` has been replaced meanwhile. A new token is
// on the disk before anybody can use it.
oauth::RenewalOutcome RenewLogin(const LoginFile& file, oauth::WallTime stale);

}  // namespace understudy
