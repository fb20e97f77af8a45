// Changes that come too often.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "core/base/ids.h"
#include "core/base/signal.h"
#include "core/base/units.h"

namespace understudy {

// Tells a server or build that keeps changing its own watched files from a person who saves often.
//
// Counting changes cannot tell them apart, so the guard looks for cause. A rollover's own write
// comes with every rollover, at about the same point in it, and never between rollovers. So when a
// file has echoed a few rollovers like that, the next are put off for longer and longer, to see
// whether it changes anyway. A file that never rests for seconds on end is no person's either; it
// counts once, when it stops. And whoever gets a tool's answer between two changes is at work, not
// in a loop. Unless the changes come during those calls, and only then: that is a server keeping
// its data.
class LoopGuard {
 public:
  // The last three begin the ignoring of a file, and say why.
  enum class Verdict { kRollOver, kIgnore, kEchoesRollovers, kFollowsCalls, kRestless };

  // `call` is the latest tool call that is running.
  Verdict OnChange(const std::string& path, Instant now, std::optional<Arrival> call = {});

  // A rollover runs from the end of its debounce, and its echo lasts a moment past its own end.
  void OnRolloverBegan(Instant now);
  void OnRolloverEnded(Instant now);

  void OnToolAnswered() { ++answers_; }

  // How much longer than usual the next rollover should be put off.
  Duration pause() const { return pause_; }

  // A file that was ignored for never resting, and now has.
  std::optional<std::string> TakeRested(Instant now);
  // One that has not, if there is any.
  const std::string* restless() const {
    return restless_.empty() ? nullptr : &restless_.begin()->first;
  }
  Deadline deadline() const;

  void Carry(auto& field) {
    field("suspects", suspects_);
    field("restless", restless_);
    field("rollovers", rollovers_);
    field("answers", answers_);
    field("rollover_began_at", rollover_began_at_);
    field("echo_until", echo_until_);
    field("pause", pause_);
  }
  bool operator==(const LoopGuard&) const = default;

 private:
  struct Suspect {
    int echoes = 0;          // Rollovers in a row during which it changed.
    uint64_t last_echo = 0;  // The last such rollover.
    Duration echo_offset{};  // How far into that rollover.
    Instant busy_since{};
    Instant changed_at{};
    uint64_t answers = 0;  // At its last change.
    int calls = 0;         // Calls in a row during which it changed.
    Arrival last_call{};

    void Carry(auto& field) {
      field("echoes", echoes);
      field("last_echo", last_echo);
      field("echo_offset", echo_offset);
      field("busy_since", busy_since);
      field("changed_at", changed_at);
      field("answers", answers);
      field("calls", calls);
      field("last_call", last_call);
    }
    bool operator==(const Suspect&) const = default;
  };

  Verdict Judge(Suspect& suspect, Instant now, std::optional<Arrival> call);
  Verdict JudgeByCalls(Suspect& suspect, Instant now, std::optional<Arrival> call) const;
  Verdict OnEcho(Suspect& suspect, Instant now);

  // By path. Files that are seen for the first time also count together, under their folder, for
  // a build that makes up a new name each time.
  std::map<std::string, Suspect> suspects_;
  std::map<std::string, Instant> restless_;  // With when each will count as rested.
  uint64_t rollovers_ = 0;
  uint64_t answers_ = 0;
  Instant rollover_began_at_{};
  Instant echo_until_{};
  Duration pause_{};
};

// When to end a build that a later change has outdated.
//
// A build may outdate itself, by writing a watched file, and one that is ended may leave half its
// output. So it first gets the time that a sound build needs, and each one that is ended doubles
// that for the next.
class BuildWatch {
 public:
  void OnStarted(Instant now);
  void OnOutdated();
  void EndNow(Instant now);
  void OnFinished(Instant now);

  std::optional<Signal> TakeDueSignal(Instant now);
  Deadline deadline() const { return due_; }

  void Carry(auto& field) { field("patience", patience_); }
  bool operator==(const BuildWatch&) const = default;

 private:
  static constexpr Duration kLeastPatience = 5s;

  Instant started_at_{};
  Duration patience_ = kLeastPatience;
  Deadline due_;
  int signals_ = 0;
};

}  // namespace understudy
