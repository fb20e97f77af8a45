// What an operator may know of a session: a pure function of its state.
#pragma once

#include "core/mcp/catalog.h"
#include "core/step.h"
#include "proto/status.pb.h"

namespace understudy {

// Ages are as of `now`. The name, the pid and the count of dropped log lines are the shell's to
// add.
v1::Status StatusOf(const State& state, Instant now);

// The tools that a worker has last listed, with their contracts. Null until one has, unless the
// server has none.
SharedCatalog ToolsOf(const State& state);

}  // namespace understudy
