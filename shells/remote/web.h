// The web, for commands that have nothing else to do while they wait.

#pragma once

#include "core/oauth/web.h"

namespace understudy {

// Blocks for up to a minute. libcurl must be loaded.
oauth::Response AskTheWeb(const oauth::Request& request);

}  // namespace understudy
