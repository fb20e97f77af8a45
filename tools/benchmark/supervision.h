// The measures that are understudy's alone: idling, scaling, recovery and rollover.
#pragma once

#include <string>

#include "tools/benchmark/client.h"

namespace understudy::bench {

struct Programs {
  // understudy with these options, before the server with these arguments.
  Words Supervised(const Words& options = {}, const Words& arguments = {}) const {
    return Words{understudy} + options + Words{"--", server} + arguments;
  }

  std::string understudy;
  std::string server;
  std::string relay;
  std::string scratch_folder;
};

// A Markdown table.
std::string MeasureSupervision(const Programs& programs, int rounds);

// Kills the server, and returns the seconds from then to the next answer.
double KillAndCall(Client& client);

// Keeps calling while an operator's `understudy rollover` runs. Returns the longest call's seconds.
double CallThroughRollover(const Programs& programs, Client& client);

}  // namespace understudy::bench
