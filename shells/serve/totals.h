// One status for many sessions.

#pragma once

#include "proto/status.pb.h"

namespace understudy {

// Adds the counters and the latencies of `session` to `totals`.
void AddCounts(const v1::Status& session, v1::Status& totals);
// Adds its workers and calls, and whatever is wrong with it.
void AddPresent(const v1::Status& session, uint64_t number, v1::Status& totals);

}  // namespace understudy
