// The duties of pid 1, which we may be in a container.
#pragma once

namespace understudy {

// Does nothing unless we are pid 1. Then it forks, and returns in the child. The parent passes
// signals on, reaps orphans, and exits as the child does. So no server has 1 for its parent, which
// some take for the sign that their client has died. Call it before any thread exists.
void LeaveInitBehind();

}  // namespace understudy
