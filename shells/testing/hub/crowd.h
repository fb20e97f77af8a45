// Simulates many clients of both eras before one hub. They call, cancel, stall, hang up, resume and
// vanish, while servers talk, crash and are rolled over. The hub's laws are judged from what the
// clients read and the servers receive:
//
//   Addressed  Nothing reaches a client that did not ask for it, and no call runs under an identity
//              that another client has set, unless they are known to share a worker.
//   Once       A client reads no message twice, and each call that it waits for is answered.
//   Told       A client whose result comes from a new process has been told of the restart.
//   Bounded    Sessions and kept events stay within their limits, and nothing outlives its client.

#pragma once

#include <cstdint>
#include <map>
#include <string>

namespace understudy::hub {

struct CrowdRun {
  std::string violation;  // Empty if there is none.
  std::string transcript;
  std::map<std::string, int> tally;  // How often each noteworthy thing has happened.
};

CrowdRun SimulateCrowd(uint64_t seed);

}  // namespace understudy::hub
