// Runs many sessions behind a hub, for `serve` and for `--share`.

#pragma once

#include <string>

#include "shells/cli/server_options.h"
#include "shells/process/reaper.h"
#include "shells/serve/gateway.h"

namespace understudy {

// Whether its command can never start, since it does not exist and nothing would make it.
bool LacksProgram(const ServerSetup& setup);

// Logs `greeting` once it is ready, and returns the exit status once it has drained.
int Serve(ServerSetup& setup, ServePlan plan, const std::string& greeting, const Reaper& reaper);

}  // namespace understudy
