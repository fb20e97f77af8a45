#include "core/flow/triggers.h"

#include <algorithm>
#include <utility>

#include "core/flow/candidates.h"
#include "core/flow/departures.h"
#include "core/flow/outcomes.h"

namespace understudy {
namespace {

// How long a file that its writer keeps open must rest before it counts as whole.
constexpr Duration kOpenFileDebounce = 2s;
constexpr size_t kMaxOpenFiles = 256;
constexpr size_t kMaxTickets = 64;
constexpr int kFailed = 1;

// Starts a rollover, or takes the one in progress back to its start. Returns true if this is a new
// reload, rather than one more change for one that has yet to begin.
bool Restart(Turn& turn, bool saved) {
  Books& books = turn.books;
  DismissRolloverCandidate(turn);
  const bool is_first = !books.rollover;
  Rollover& rollover = is_first ? books.rollover.emplace() : *books.rollover;
  bool is_new = is_first || rollover.prepared();
  if (auto* building = std::get_if<Rollover::Building>(&rollover.phase)) {
    is_new = !std::exchange(building->outdated, true);
  } else if (auto* reading = std::get_if<Rollover::ReadingChannel>(&rollover.phase)) {
    is_new = !std::exchange(reading->outdated, true);
  } else {
    rollover.phase = Rollover::Debouncing{};
  }
  if (is_new || (saved && !books.generations.IsLatestSaved())) {
    rollover.wanted = books.generations.Next(saved);
  }
  rollover.proved = false;
  rollover.quiet_at = std::max(rollover.quiet_at, turn.now);
  return is_new;
}

void Reload(Turn& turn, const event::FileChanged& change) {
  Books& books = turn.books;
  const bool is_new = Restart(turn, /*saved=*/true);
  Rollover& rollover = *books.rollover;
  if (is_new) {
    turn.Log(Occurrence::kRolloverStarted, Cat("reloading, because ", change.path, " changed"));
    if (!rollover.save_hold) rollover.save_hold = {After(turn.now, turn.settings.startup_timeout)};
  }
  if (Is<Rollover::Debouncing>(rollover.phase)) books.loop_guard.OnReloadEnded(turn.now);
  if (change.still_open && rollover.open_files.size() < kMaxOpenFiles) {
    rollover.open_files.insert(change.path);
  } else {
    rollover.open_files.erase(change.path);
  }
  rollover.quiet_at =
      turn.now + books.loop_guard.pause() +
      std::max(turn.settings.debounce, rollover.open_files.empty() ? 0s : kOpenFileDebounce);
}

void OnPrepared(Turn& turn) {
  Books& books = turn.books;
  Rollover& rollover = *books.rollover;
  if (Is<service::Unstarted>(books.service)) {
    StartFirstWorker(turn, rollover.wanted);
    return SettleRollover(turn);
  }
  if (!rollover.wanted.release) books.generations.set_fallback(rollover.wanted);  // It is on disk.
  rollover.phase = Rollover::Waiting{};
}

void OnBuilt(Turn& turn) {
  if (!turn.settings.follows_channel) return OnPrepared(turn);
  turn.books.rollover->phase = Rollover::ReadingChannel{};
  turn.actions.emplace_back(action::ReadChannel{});
}

void OnRefused(Turn& turn, const std::string& reason) {
  Books& books = turn.books;
  if (Is<service::Unstarted>(books.service)) {
    DropRollover(turn, reason);
    return Abort(turn, kFailed, Cat("cannot start from the channel: ", reason));
  }
  if (std::exchange(books.last_refusal, reason) != reason) {
    ++books.tally.rejections;
    books.generations.Reject({{}, reason, {}}, /*remember=*/false);
    turn.Log(Occurrence::kRolloverRejected, Cat("refused the channel's release: ", reason));
  }
  books.rollover->wanted.release.emplace();  // It has no name to report.
  DropRollover(turn, reason);
}

void OnRelease(Turn& turn, const Release& release) {
  Books& books = turn.books;
  Rollover& rollover = *books.rollover;
  rollover.wanted.release = release;
  books.last_refusal.clear();
  const std::optional<Release>& current = books.offer.generation.release;
  if (!current) return OnPrepared(turn);
  const bool must_restart = rollover.restart || books.generations.IsStale(books.offer.generation);
  if (current->generation == release.generation && !must_restart) return SettleRollover(turn);

  const Rejection* earlier = books.generations.FindRejection(release.generation);
  if (earlier != nullptr && !rollover.force) {
    return DropRollover(turn,
                        Cat("it was rejected before (--force tries it again): ", earlier->reason));
  }
  if (const auto reason = WhyCannotFollow(*current, release)) return RejectRollover(turn, *reason);
  turn.Log(Occurrence::kRolloverStarted, Cat("the channel names ", rollover.wanted.label()));
  OnPrepared(turn);
}

}  // namespace

void OnStarted(Turn& turn) {
  if (Is<service::Unstarted>(turn.books.service) && !turn.books.rollover && !turn.books.closing) {
    Restart(turn, /*saved=*/true);
  }
}

void OnFileChanged(Turn& turn, const event::FileChanged& change) {
  if (turn.books.closing) return;
  switch (turn.books.loop_guard.OnChange(change.path, turn.now)) {
    case LoopGuard::Verdict::kReload:
      return Reload(turn, change);
    case LoopGuard::Verdict::kIgnoreFromNowOn:
      turn.Log(Occurrence::kWarning,
               Cat("broke a reload loop: the server or its build seems to write ", change.path,
                   " itself, so those writes are ignored; exclude it with --ignore"));
      turn.books.untold_loop = change.path;
      break;
    case LoopGuard::Verdict::kIgnore:
      break;
  }
  if (turn.books.rollover) turn.books.rollover->open_files.erase(change.path);
}

void OnChannelChanged(Turn& turn) {
  if (!turn.books.closing && turn.settings.follows_channel) Restart(turn, /*saved=*/false);
}

void OnRolloverRequested(Turn& turn, const event::RolloverRequested& request) {
  Books& books = turn.books;
  if (books.closing || (books.rollover && books.rollover->tickets.size() == kMaxTickets)) {
    turn.Report(
        {request.ticket,
         action::RolloverOutcome::Verdict::kRejected,
         {},
         books.closing ? "the session is ending" : "too many requests await this rollover"});
    return;
  }
  Restart(turn, /*saved=*/false);
  books.rollover->restart = true;
  books.rollover->force = books.rollover->force || request.force;
  books.rollover->tickets.push_back(request.ticket);
  turn.Log(Occurrence::kRolloverStarted,
           request.force ? "a forced rollover was requested" : "a rollover was requested");
}

void OnBuildFinished(Turn& turn, const event::BuildFinished& build) {
  Books& books = turn.books;
  const auto* building =
      books.rollover ? std::get_if<Rollover::Building>(&books.rollover->phase) : nullptr;
  if (building == nullptr) return;
  if (building->outdated) {
    books.rollover->phase = Rollover::Debouncing{};
    books.rollover->quiet_at =
        std::max(books.rollover->quiet_at, turn.now + books.loop_guard.pause());
    books.loop_guard.OnReloadEnded(turn.now);
    // The client's handshake need not wait for a build that keeps outdating itself.
    if (Is<service::Unstarted>(books.service) && !build.failure && !turn.settings.follows_channel) {
      StartFirstWorker(turn, Generation{});
    }
    return;
  }
  if (!build.failure) return OnBuilt(turn);

  const std::string reason = Cat("the build ", *build.failure);
  RejectRollover(turn, reason, turn.settings.forward_stderr ? build.output : "");
  if (!Is<service::Unstarted>(books.service)) return;
  // Under --watch the next save may mend it, and until then the notice says what is running.
  if (!turn.settings.watches || turn.settings.follows_channel) return Abort(turn, kFailed, reason);
  StartFirstWorker(turn, Generation{});
}

void OnChannelRead(Turn& turn, const event::ChannelRead& read) {
  std::optional<Rollover>& rollover = turn.books.rollover;
  const auto* reading =
      rollover ? std::get_if<Rollover::ReadingChannel>(&rollover->phase) : nullptr;
  if (reading == nullptr) return;
  if (reading->outdated) {
    rollover->phase = Rollover::Debouncing{};
    return;
  }
  Match(
      read.release, [&](const Release& release) { OnRelease(turn, release); },
      [&](const std::string& refusal) { OnRefused(turn, refusal); });
}

void AdvancePreparation(Turn& turn) {
  Books& books = turn.books;
  while (const std::optional<std::string> path = books.loop_guard.TakeRested(turn.now)) {
    if (!books.closing) Reload(turn, {*path});
  }
  if (!books.rollover || !Is<Rollover::Debouncing>(books.rollover->phase) ||
      turn.now < books.rollover->quiet_at) {
    return;
  }
  books.rollover->open_files.clear();
  books.loop_guard.OnReloadBegan(turn.now);
  if (!turn.settings.builds) return OnBuilt(turn);
  books.rollover->phase = Rollover::Building{};
  turn.Log(Occurrence::kRolloverStage, "building");
  turn.actions.emplace_back(action::RunBuild{});
}

}  // namespace understudy
