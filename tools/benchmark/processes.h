// Starts processes, and looks at them through /proc. Failures throw.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <vector>

namespace understudy::bench {

using Words = std::vector<std::string>;
Words operator+(Words first, const Words& second);

// Pins this process, and so all that it starts, to one core. Waking another core costs more than
// the differences that are to be measured, and would hide them.
void PinToOneCore();

enum class Core { kPinned, kAnyOther };

// A descriptor of -1, and stderr, become /dev/null.
pid_t Spawn(const Words& command, int input = -1, int output = -1, Core core = Core::kPinned);

// Of `root` and all its descendants but the echo servers.
struct Footprint {
  double anonymous_mebibytes = 0;  // Memory that is no file's, and so is not shared with others.
  size_t descriptors = 0;
  uint64_t context_switches = 0;
};
Footprint FootprintOf(pid_t root);

pid_t ParentOf(pid_t pid);

}  // namespace understudy::bench
