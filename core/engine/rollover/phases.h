// A rollover, from its prepared code to the switch.
#pragma once

#include <optional>
#include <string>

#include "core/engine/engine.h"

namespace understudy {

// Takes a rollover whose code is prepared through its phases, to the switch.

// Moves on by one phase, if it can. With no active worker there is nothing to drain, and the
// candidate comes in as the successor.
void AdvanceRollover(StepContext& step);
Deadline RolloverDeadline(const Engine& engine);

// What a rollover must wait for before it can leave the active worker.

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

// Follows a worker's tasks to their ends while a rollover waits for them, and keeps their outcomes.

void FollowTasks(StepContext& step);
void OnTaskQuestionAnswered(StepContext& step, const Frame& response);
Deadline TaskDeadline(const Engine& engine);

}  // namespace understudy
