// What a rollover must wait for before it can leave the active worker.
#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace understudy {

// Whether `active` must end before its successor starts, rather than retire beside it.
bool StopsFirst(const Engine& engine, const Worker& active);

// What becomes of reads that run in a worker which stops first. Only those are ever repeated that
// would be after a crash.
enum class Reads { kAwaited, kRepeated };

// Whether `active` has unfinished work that came no later than `boundary`. Unless it stops first,
// calls that only read do not count: they can end on a retiring worker.
bool HasUnfinishedWork(const Engine& engine, const Worker& active, Arrival boundary, Reads reads);

// Names the oldest such work, as in "tools/call write_file is still running".
std::optional<std::string> DescribeUnfinishedWork(const Engine& engine, const Worker& active,
                                                  Reads reads = Reads::kAwaited);

}  // namespace understudy
