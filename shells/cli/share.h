// `understudy --share`: a window, and the hub that it starts.

#pragma once

#include "shells/cli/server_options.h"

namespace understudy {

int RunWindow(const ServerSetup& setup);
int RunHub(ServerSetup& setup);

}  // namespace understudy
