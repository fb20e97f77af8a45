// `understudy --share`: a window, and the hub that it starts.

#pragma once

#include "shells/cli/server_options.h"
#include "shells/cli/succession.h"

namespace understudy {

int RunWindow(Beginning& beginning);
// A window looks after its connection, and leaves the server to the hub.
Settings ForWindow(const Settings& given);
int RunHub(ServerSetup& setup);

}  // namespace understudy
