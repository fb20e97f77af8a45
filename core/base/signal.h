// The signals that a client sends to end a session, and that we send to a worker.
#pragma once

namespace understudy {

// The numbers are POSIX's, and part of the trace format.
enum class Signal { kHangUp = 1, kInterrupt = 2, kKill = 9, kTerminate = 15 };

}  // namespace understudy
