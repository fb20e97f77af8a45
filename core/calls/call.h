// A client's message, from its arrival to its answer.
#pragma once

#include <optional>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/wire/frame.h"

namespace understudy {

struct Call {
  Frame request;  // Or a notification, which queues with the calls.
  Arrival arrival;
  Instant arrived_at;
  std::optional<BatchId> batch = std::nullopt;

  // Each replay means that one more worker read the call, and then was lost.
  int replays = 0;

  bool overlapped = false;  // Another write ran beside it in a worker that was lost.
  // The highest progress that the client has been told.
  std::optional<double> progress = std::nullopt;
  bool kept_alive = false;  // Some of that progress was ours.

  bool is_request() const { return request->kind == FrameKind::kRequest; }
  bool may_have_run() const { return replays > 0; }
};

}  // namespace understudy
