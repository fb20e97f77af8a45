// A client's message, from its arrival to its answer.
#pragma once

#include <array>
#include <memory>
#include <optional>

#include "core/base/ids.h"
#include "core/base/machine.h"
#include "core/base/units.h"
#include "core/calls/failure.h"
#include "core/wire/frame.h"

namespace understudy {

// What is known of whether a call has run. The promise of no unsafe repeat rests on it.
namespace life {

// No worker that is lost had read it.
struct Fresh {
  static constexpr std::string_view kName = "Fresh";
};

// A worker that is lost had read it, and it is being sent again.
struct Replayed {
  static constexpr std::string_view kName = "Replayed";
};

// The same, but it waits in the queue until a successor says what became of it.
struct InDoubt {
  static constexpr std::string_view kName = "InDoubt";
  WorkerId last_started;                   // When that worker had gone. Only a later one can know.
  std::shared_ptr<const Failure> failure;  // If nobody can say.
  bool may_be_in_checkpoint;               // In part, so that it must not run again on top of that.
  bool operator==(const InDoubt&) const = default;
};

// The server has said that no worker so far has run it, or ever will.
struct Disproved {
  static constexpr std::string_view kName = "Disproved";
};

inline constexpr std::array kMoves{
    kMove<Fresh, Replayed>,    kMove<Fresh, InDoubt>,      kMove<Replayed, InDoubt>,
    kMove<InDoubt, Disproved>, kMove<Disproved, Replayed>, kMove<Disproved, InDoubt>,
};

}  // namespace life

class Life {
 public:
  // A worker had read it when the worker, or the connection, was lost. If the call is not failed,
  // one of the next two follows.
  void OnCut(bool beside_write) { overlapped_ |= beside_write; }
  void Replay() {
    if (!machine_.in<life::Replayed>()) machine_.MoveTo(life::Replayed{});
    ++replays_;
  }
  void Doubt(life::InDoubt doubt) { machine_.MoveTo(std::move(doubt)); }

  // Returns whether it may be sent again.
  bool Disprove(int most_replays) {
    machine_.MoveTo(life::Disproved{});
    if (replays_ >= most_replays) return false;
    ++replays_;
    return true;
  }

  const life::InDoubt* doubt() const { return machine_.get<life::InDoubt>(); }
  bool may_have_run() const { return machine_.in<life::Replayed, life::InDoubt>(); }
  bool overlapped() const { return overlapped_; }  // Another write ran beside it in a lost worker.
  int replays() const { return replays_; }

  void Carry(auto& field) {
    machine_.Carry(field);
    field("replays", replays_);
    field("overlapped", overlapped_);
  }
  bool operator==(const Life&) const = default;

 private:
  Machine<life::kMoves, life::Fresh, life::Replayed, life::InDoubt, life::Disproved> machine_;
  int replays_ = 0;
  bool overlapped_ = false;
};

struct Call {
  // Of a remote server's failures to take it.
  struct Setbacks {
    Instant since;
    bool was_forgotten = false;  // Its session was unknown once already.

    void Carry(auto& field) {
      field("since", since);
      field("was_forgotten", was_forgotten);
    }
    bool operator==(const Setbacks&) const = default;
  };

  // What the client has been told.
  struct Progress {
    std::optional<double> highest;
    bool was_ours = false;  // In part.

    void Carry(auto& field) {
      field("highest", highest);
      field("was_ours", was_ours);
    }
    bool operator==(const Progress&) const = default;
  };

  Frame request;  // Or a notification, which queues with the calls.
  Arrival arrival;
  Instant arrived_at;
  std::optional<BatchId> batch = std::nullopt;
  Life life = {};
  std::optional<Setbacks> setbacks = std::nullopt;
  Progress progress = {};

  bool is_request() const { return request->kind == FrameKind::kRequest; }

  void Carry(auto& field) {
    field("request", request);
    field("arrival", arrival);
    field("arrived_at", arrived_at);
    field("batch", batch);
    field("life", life);
    field("setbacks", setbacks);
    field("progress", progress);
  }
  bool operator==(const Call&) const = default;
};

}  // namespace understudy
