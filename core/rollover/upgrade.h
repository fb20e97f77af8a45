// The wish to hand the session over to another understudy, and how long calls are held for that.

#pragma once

#include <array>
#include <utility>

#include "core/base/ids.h"
#include "core/base/machine.h"
#include "core/base/units.h"

namespace understudy {
namespace upgrade {

struct None {
  static constexpr std::string_view kName = "None";
};

// Workers or code are changing, which holding calls would not hasten.
struct Waiting {
  static constexpr std::string_view kName = "Waiting";
};

// New calls wait, so that the running ones come to an end.
struct Holding {
  static constexpr std::string_view kName = "Holding";
  Instant until;
  bool has_rested = false;
  bool operator==(const Holding&) const = default;
};

// The hold has run out. Calls pass until those up to `boundary` have ended.
struct Overdue {
  static constexpr std::string_view kName = "Overdue";
  Arrival boundary;
  bool operator==(const Overdue&) const = default;
};

inline constexpr std::array kMoves{
    kMove<None, Waiting>,    kMove<Waiting, Holding>, kMove<Holding, Waiting>,
    kMove<Holding, Overdue>, kMove<Overdue, Waiting>, kMove<AnyPhase, None>,
};

}  // namespace upgrade

class Upgrade {
 public:
  // Whoever asks is told by `answer_by`, if only that it is deferred.
  void OnRequested(Instant answer_by) {
    if (in<upgrade::None, upgrade::Overdue>()) Wait();
    KeepEarliest(answer_by_, Deadline(answer_by));
  }
  void Wait() { machine_.MoveTo(upgrade::Waiting{}); }
  void Hold(Instant until) { machine_.MoveTo(upgrade::Holding{until}); }
  // However short the hold, the shell gets a moment to empty its pipes.
  void OnRest(Instant now) {
    upgrade::Holding& holding = *machine_.get<upgrade::Holding>();
    if (!std::exchange(holding.has_rested, true)) holding.until = std::max(holding.until, now + 1s);
  }
  void LetCallsPass(Arrival boundary) { machine_.MoveTo(upgrade::Overdue{boundary}); }
  // Returns whether anybody was waiting to hear that.
  bool Defer() { return std::exchange(answer_by_, std::nullopt).has_value(); }
  void End() {
    machine_.MoveTo(upgrade::None{});
    answer_by_.reset();
  }

  template <typename... Phases>
  bool in() const {
    return machine_.in<Phases...>();
  }
  bool wanted() const { return !in<upgrade::None>(); }
  const upgrade::Overdue* overdue() const { return machine_.get<upgrade::Overdue>(); }
  Deadline deadline() const {
    const auto* holding = machine_.get<upgrade::Holding>();
    return holding != nullptr ? holding->until : answer_by_;
  }
  uint64_t moves() const { return machine_.moves(); }
  bool operator==(const Upgrade&) const = default;

 private:
  Machine<upgrade::kMoves, upgrade::None, upgrade::Waiting, upgrade::Holding, upgrade::Overdue>
      machine_;
  Deadline answer_by_;
};

}  // namespace understudy
