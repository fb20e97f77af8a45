// An attempt to bring in new code, from the change that asked for it to its outcome.
#pragma once

#include <array>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/base/ids.h"
#include "core/base/machine.h"
#include "core/base/units.h"
#include "core/rollover/generations.h"

namespace understudy {

namespace rollover {

struct None {
  static constexpr std::string_view kName = "None";
};
struct Debouncing {
  static constexpr std::string_view kName = "Debouncing";
};
// A build or a reading that a change has outdated still runs to its end.
struct Building {
  static constexpr std::string_view kName = "Building";
  bool outdated = false;
  bool operator==(const Building&) const = default;
};
struct ReadingChannel {
  static constexpr std::string_view kName = "ReadingChannel";
  bool outdated = false;
  bool operator==(const ReadingChannel&) const = default;
};
// For a pin, the client's handshake, or another copy's start or end.
struct Waiting {
  static constexpr std::string_view kName = "Waiting";
};
struct Starting {
  static constexpr std::string_view kName = "Starting";
};
struct AwaitingCatalogRefresh {
  static constexpr std::string_view kName = "AwaitingCatalogRefresh";
  Instant until;
  bool operator==(const AwaitingCatalogRefresh&) const = default;
};
// New calls wait while the active worker drains.
struct Holding {
  static constexpr std::string_view kName = "Holding";
  Deadline until;
  bool drained = false;
  bool operator==(const Holding&) const = default;
};
// The hold ran out. Calls pass again until the work that came up to `boundary` has ended.
struct Overdue {
  static constexpr std::string_view kName = "Overdue";
  Arrival boundary;
  bool operator==(const Overdue&) const = default;
};
struct Switching {
  static constexpr std::string_view kName = "Switching";
};

inline constexpr std::array kMoves{
    kMove<AnyPhase, Debouncing>,
    kMove<AnyPhase, None>,
    kMove<None, Waiting>,
    kMove<Debouncing, Building>,
    kMove<Debouncing, ReadingChannel>,
    kMove<Debouncing, Waiting>,
    kMove<Building, ReadingChannel>,
    kMove<Building, Waiting>,
    kMove<ReadingChannel, Waiting>,
    kMove<Waiting, Starting>,
    kMove<Waiting, Holding>,
    kMove<Starting, AwaitingCatalogRefresh>,
    kMove<Starting, Holding>,
    kMove<Starting, Waiting>,
    kMove<AwaitingCatalogRefresh, Holding>,
    kMove<AwaitingCatalogRefresh, Waiting>,
    kMove<Holding, Starting>,
    kMove<Holding, Switching>,
    kMove<Holding, Overdue>,
    kMove<Holding, Waiting>,
    kMove<Overdue, Holding>,
    kMove<Overdue, Waiting>,
    kMove<Switching, Waiting>,
};

using Phases = Machine<kMoves, None, Debouncing, Building, ReadingChannel, Waiting, Starting,
                       AwaitingCatalogRefresh, Holding, Overdue, Switching>;

}  // namespace rollover

class Rollover {
 public:
  // Starts an attempt, or takes the one under way back to its start. Returns true if this is a new
  // rollover, rather than one more change for one that has yet to begin.
  bool Restart(Instant now);
  // Starts an attempt that only replaces an unhealthy worker, and so has nothing to prepare. Any
  // other reason for a rollover takes it over.
  void Renew(Generation generation);
  void Want(Generation generation) { attempt().wanted = std::move(generation); }
  void WantRelease(Release release) { attempt().wanted.release = std::move(release); }

  // An operator's request, which is answered when the attempt ends or is deferred.
  void OnRequested(Ticket ticket, bool force);
  bool takes_requests() const;
  std::vector<Ticket> TakeTickets();

  // The debounce ends `debounce` after `from`, or later while a changed file is still open.
  void OnFileChanged(const std::string& path, bool still_open, Instant from, Duration debounce);
  void OnFileIgnored(const std::string& path) { attempt_.open_files.erase(path); }
  // Returns true if the debounce is over. The next move must then follow.
  bool EndDebounce(Instant now);

  // After a save, calls wait for the saved code; in a renewal, for the new worker. A later save
  // does not prolong that.
  void HoldForSave(Deadline until);
  void ReleaseSaveHold() { releases_ += std::exchange(attempt_.save_hold, std::nullopt) ? 1 : 0; }
  void ExpireSaveHold(Instant now);

  // Returns whether that is news.
  bool Defer(const std::string& blocker);
  // The code is known to work.
  void OnProved() { attempt().proved = true; }
  void OnTrialPassed() { attempt().proved = has_had_a_passed_trial_ = true; }
  bool has_had_a_passed_trial() const { return has_had_a_passed_trial_; }
  // Returns true only the first time.
  bool TakeTurnToWarnOfNoTrial() { return !std::exchange(warned_of_no_trial_, true); }
  // The candidate could not start beside the active worker, so the next one starts alone.
  void GoExclusive() { attempt().proved = attempt_.exclusive = true; }

  void Build() { machine_.MoveTo(rollover::Building{}); }
  void ReadChannel() { machine_.MoveTo(rollover::ReadingChannel{}); }
  void DebounceAgain(Instant not_before);
  // It may be waiting already.
  void Wait();
  void Start();
  void AwaitCatalogRefresh(Instant until);
  void Hold(Deadline until) { machine_.MoveTo(rollover::Holding{until}); }
  void ExtendHold(Deadline until);
  // Returns true the first time in this hold.
  bool OnDrained();

  void LetCallsPass(Arrival boundary);
  void Switch() { machine_.MoveTo(rollover::Switching{}); }
  void End();

  const rollover::Phases::Phase& phase() const { return machine_.phase(); }
  template <typename... Phases>
  bool in() const {
    return machine_.in<Phases...>();
  }
  bool under_way() const { return !in<rollover::None>(); }

  // It is deferred, and neither a call nor an operator waits for it.
  bool is_parked() const {
    return in<rollover::Waiting>() && !blocker().empty() && !holds_for_save() &&
           attempt_.tickets.empty();
  }
  // The code to roll over to is built and verified.
  bool prepared() const {
    return !in<rollover::None, rollover::Debouncing, rollover::Building,
               rollover::ReadingChannel>();
  }

  // With no attempt under way, all of these are false or empty.
  const Generation& wanted() const { return attempt_.wanted; }
  bool holds_for_save() const { return attempt_.save_hold.has_value(); }
  bool forced() const { return attempt_.force; }
  bool requested() const { return attempt_.requested; }  // So even the same release starts afresh.
  bool renews() const { return attempt_.renews; }
  bool proved() const { return attempt_.proved; }
  bool exclusive() const { return attempt_.exclusive; }
  bool announced() const { return attempt_.announced; }  // The new tools were, ahead of the switch.
  const std::string& blocker() const { return attempt_.blocker; }

  // With no active worker there is nothing to drain, and no client's listing to await.
  Deadline deadline(bool has_active_worker) const;
  uint64_t moves() const { return machine_.moves() + releases_; }
  void CheckInvariants() const;

  void Carry(auto& field) {
    bool parked = under_way();
    field("parked", parked);
    if (parked) Wait();
    field("wanted", attempt_.wanted);
    field("quiet_at", attempt_.quiet_at);
    field("open_files", attempt_.open_files);
    field("force", attempt_.force);
    field("requested", attempt_.requested);
    field("renews", attempt_.renews);
    field("proved", attempt_.proved);
    field("exclusive", attempt_.exclusive);
    field("announced", attempt_.announced);
    field("blocker", attempt_.blocker);
    field("has_had_a_passed_trial", has_had_a_passed_trial_);
    field("warned_of_no_trial", warned_of_no_trial_);
  }
  bool operator==(const Rollover&) const = default;

 private:
  struct SaveHold {
    Deadline until;
    bool operator==(const SaveHold&) const = default;
  };

  struct Attempt {
    Generation wanted;
    Instant quiet_at{};
    std::set<std::string> open_files;
    std::optional<SaveHold> save_hold;
    bool force = false;
    bool requested = false;
    bool renews = false;
    bool proved = false;
    bool exclusive = false;
    bool announced = false;
    std::vector<Ticket> tickets;
    std::string blocker;
    bool operator==(const Attempt&) const = default;
  };

  // Requires that one is under way.
  Attempt& attempt();

  rollover::Phases machine_;
  Attempt attempt_;
  uint64_t releases_ = 0;  // Of the hold for a save, and of those who await the outcome.
  bool has_had_a_passed_trial_ = false;
  bool warned_of_no_trial_ = false;
};

}  // namespace understudy
