// What a copy of the server that will never serve may write: nothing that could be its data.
#pragma once

#include <string>
#include <vector>

#include "shells/platform/landlock.h"
#include "shells/process/process_tree.h"
#include "shells/process/program.h"

namespace understudy {

// Makes `tree` a temporary folder of its own, and names that in `program`'s TMPDIR. Beside that it
// may write to devices that keep nothing, the caches of tools, and the end of `logs`.
Landlock Confine(Program& program, const ProcessTree& tree, const std::vector<std::string>& logs);
void RemoveTemporaryFolder(const ProcessTree& tree);

// The files named *.log that `tree` has open for appending.
std::vector<std::string> LogsOf(const ProcessTree& tree);

}  // namespace understudy
