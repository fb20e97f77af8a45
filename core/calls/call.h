// A client's message, from its arrival to its answer.
#pragma once

#include <memory>
#include <optional>

#include "core/base/ids.h"
#include "core/base/units.h"
#include "core/calls/failure.h"
#include "core/wire/frame.h"

namespace understudy {

struct Call {
  // A worker was lost during a call that can be probed, and a successor is to say what became of
  // it.
  struct Doubt {
    WorkerId last_started;      // When that worker had gone. Only a later one can know.
    Failure failure;            // If nobody can say.
    bool may_be_in_checkpoint;  // In part, so that it must not run again on top of that.
  };

  Frame request;  // Or a notification, which queues with the calls.
  Arrival arrival;
  Instant arrived_at;
  std::optional<BatchId> batch = std::nullopt;

  // Each replay means that one more worker read the call, and then was lost.
  int replays = 0;

  bool overlapped = false;  // Another write ran beside it in a worker that was lost.
  std::shared_ptr<const Doubt> doubt = nullptr;  // Only while it is in the queue.
  bool disproved = false;  // The server has said that no worker so far has run it, or ever will.
  std::optional<Instant> first_failed_at = std::nullopt;  // With a remote worker.
  bool was_forgotten = false;                             // Its session was unknown once already.

  // The highest progress that the client has been told.
  std::optional<double> progress = std::nullopt;
  bool kept_alive = false;  // Some of that progress was ours.

  bool is_request() const { return request->kind == FrameKind::kRequest; }
  bool may_have_run() const { return doubt || (replays > 0 && !disproved); }

  void Carry(auto& field) {
    field("request", request);
    field("arrival", arrival);
    field("arrived_at", arrived_at);
    field("batch", batch);
    field("replays", replays);
    field("overlapped", overlapped);
    field("disproved", disproved);
    field("first_failed_at", first_failed_at);
    field("was_forgotten", was_forgotten);
    field("progress", progress);
    field("kept_alive", kept_alive);
  }
};

}  // namespace understudy
