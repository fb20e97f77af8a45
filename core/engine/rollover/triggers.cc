#include "core/engine/rollover/triggers.h"

#include <algorithm>
#include <utility>

#include "core/engine/departures.h"
#include "core/engine/outcomes.h"
#include "core/engine/recovery/candidates.h"

namespace understudy {
namespace {

// How long a file that its writer keeps open must rest before it counts as whole.
constexpr Duration kOpenFileDebounce = 2s;
constexpr size_t kMaxOpenFiles = 256;
constexpr size_t kMaxTickets = 64;
constexpr int kFailed = 1;

// Starts a rollover, or takes the one in progress back to its start. Returns true if this is a new
// reload, rather than one more change for one that has yet to begin.
bool Restart(StepContext& step, bool saved) {
  Engine& engine = step.engine;
  DismissRolloverCandidate(step);
  const bool is_first = !engine.rollover;
  Rollover& rollover = is_first ? engine.rollover.emplace() : *engine.rollover;
  bool is_new = is_first || rollover.prepared();
  if (auto* building = std::get_if<Rollover::Building>(&rollover.phase)) {
    is_new = !std::exchange(building->outdated, true);
  } else if (auto* reading = std::get_if<Rollover::ReadingChannel>(&rollover.phase)) {
    is_new = !std::exchange(reading->outdated, true);
  } else {
    rollover.phase = Rollover::Debouncing{};
  }
  if (is_new || (saved && !engine.generations.IsLatestSaved())) {
    rollover.wanted = engine.generations.Next(saved);
  }
  rollover.proved = false;
  rollover.quiet_at = std::max(rollover.quiet_at, step.now);
  return is_new;
}

void Reload(StepContext& step, const event::FileChanged& change) {
  Engine& engine = step.engine;
  const bool is_new = Restart(step, /*saved=*/true);
  Rollover& rollover = *engine.rollover;
  if (is_new) {
    step.Log(Occurrence::kRolloverStarted, Cat("reloading, because ", change.path, " changed"));
    if (!rollover.save_hold) rollover.save_hold = {After(step.now, step.settings.startup_timeout)};
  }
  if (Is<Rollover::Debouncing>(rollover.phase)) engine.loop_guard.OnReloadEnded(step.now);
  if (change.still_open && rollover.open_files.size() < kMaxOpenFiles) {
    rollover.open_files.insert(change.path);
  } else {
    rollover.open_files.erase(change.path);
  }
  rollover.quiet_at =
      step.now + engine.loop_guard.pause() +
      std::max(step.settings.debounce, rollover.open_files.empty() ? 0s : kOpenFileDebounce);
}

void OnPrepared(StepContext& step) {
  Engine& engine = step.engine;
  Rollover& rollover = *engine.rollover;
  if (Is<service::Unstarted>(engine.service)) {
    StartFirstWorker(step, rollover.wanted);
    return EndUnchanged(step);
  }
  if (!rollover.wanted.release) engine.generations.set_fallback(rollover.wanted);  // It is on disk.
  rollover.phase = Rollover::Waiting{};
}

void OnBuilt(StepContext& step) {
  if (!step.settings.follows_channel) return OnPrepared(step);
  step.engine.rollover->phase = Rollover::ReadingChannel{};
  step.actions.emplace_back(action::ReadChannel{});
}

void OnRefused(StepContext& step, const std::string& reason) {
  Engine& engine = step.engine;
  if (Is<service::Unstarted>(engine.service)) {
    DropRollover(step, reason);
    return Abort(step, kFailed, Cat("cannot start from the channel: ", reason));
  }
  if (std::exchange(engine.last_refusal, reason) != reason) {
    ++engine.counters.rejections;
    engine.generations.Reject({{}, reason, {}}, /*remember=*/false);
    step.Log(Occurrence::kRolloverRejected, Cat("refused the channel's release: ", reason));
  }
  engine.rollover->wanted.release.emplace();  // It has no name to report.
  DropRollover(step, reason);
}

void OnRelease(StepContext& step, const Release& release) {
  Engine& engine = step.engine;
  Rollover& rollover = *engine.rollover;
  rollover.wanted.release = release;
  engine.last_refusal.clear();
  const std::optional<Release>& current = engine.published.generation.release;
  if (!current) return OnPrepared(step);
  const bool must_restart =
      rollover.restart || engine.generations.IsStale(engine.published.generation);
  if (current->generation == release.generation && !must_restart) return EndUnchanged(step);

  const Rejection* earlier = engine.generations.FindRejection(release.generation);
  if (earlier != nullptr && !rollover.force) {
    return DropRollover(step,
                        Cat("it was rejected before (--force tries it again): ", earlier->reason));
  }
  if (const auto reason = WhyCannotFollow(*current, release)) return RejectRollover(step, *reason);
  step.Log(Occurrence::kRolloverStarted, Cat("the channel names ", rollover.wanted.label()));
  OnPrepared(step);
}

}  // namespace

void OnStarted(StepContext& step) {
  if (Is<service::Unstarted>(step.engine.service) && !step.engine.rollover &&
      !step.engine.closing) {
    Restart(step, /*saved=*/true);
  }
}

void OnFileChanged(StepContext& step, const event::FileChanged& change) {
  if (step.engine.closing) return;
  switch (step.engine.loop_guard.OnChange(change.path, step.now)) {
    case LoopGuard::Verdict::kReload:
      return Reload(step, change);
    case LoopGuard::Verdict::kIgnoreFromNowOn:
      step.Log(Occurrence::kWarning,
               Cat("broke a reload loop: the server or its build seems to write ", change.path,
                   " itself, so those writes are ignored; exclude it with --ignore"));
      step.engine.untold_loop = change.path;
      break;
    case LoopGuard::Verdict::kIgnore:
      break;
  }
  if (step.engine.rollover) step.engine.rollover->open_files.erase(change.path);
}

void OnChannelChanged(StepContext& step) {
  if (!step.engine.closing && step.settings.follows_channel) Restart(step, /*saved=*/false);
}

void OnRolloverRequested(StepContext& step, const event::RolloverRequested& request) {
  Engine& engine = step.engine;
  if (engine.closing || (engine.rollover && engine.rollover->tickets.size() == kMaxTickets)) {
    step.Report(
        {request.ticket,
         action::RolloverOutcome::Verdict::kRejected,
         {},
         engine.closing ? "the session is ending" : "too many requests await this rollover"});
    return;
  }
  Restart(step, /*saved=*/false);
  engine.rollover->restart = true;
  engine.rollover->force = engine.rollover->force || request.force;
  engine.rollover->tickets.push_back(request.ticket);
  step.Log(Occurrence::kRolloverStarted,
           request.force ? "a forced rollover was requested" : "a rollover was requested");
}

void OnBuildFinished(StepContext& step, const event::BuildFinished& build) {
  Engine& engine = step.engine;
  const auto* building =
      engine.rollover ? std::get_if<Rollover::Building>(&engine.rollover->phase) : nullptr;
  if (building == nullptr) return;
  if (building->outdated) {
    engine.rollover->phase = Rollover::Debouncing{};
    engine.rollover->quiet_at =
        std::max(engine.rollover->quiet_at, step.now + engine.loop_guard.pause());
    engine.loop_guard.OnReloadEnded(step.now);
    // The client's handshake need not wait for a build that keeps outdating itself.
    if (Is<service::Unstarted>(engine.service) && !build.failure &&
        !step.settings.follows_channel) {
      StartFirstWorker(step, Generation{});
    }
    return;
  }
  if (!build.failure) return OnBuilt(step);

  const std::string reason = Cat("the build ", *build.failure);
  RejectRollover(step, reason, step.settings.forward_stderr ? build.output : "");
  if (!Is<service::Unstarted>(engine.service)) return;
  // Under --watch the next save may mend it, and until then the notice says what is running.
  if (!step.settings.watches || step.settings.follows_channel) return Abort(step, kFailed, reason);
  StartFirstWorker(step, Generation{});
}

void OnChannelRead(StepContext& step, const event::ChannelRead& read) {
  std::optional<Rollover>& rollover = step.engine.rollover;
  const auto* reading =
      rollover ? std::get_if<Rollover::ReadingChannel>(&rollover->phase) : nullptr;
  if (reading == nullptr) return;
  if (reading->outdated) {
    rollover->phase = Rollover::Debouncing{};
    return;
  }
  Match(
      read.release, [&](const Release& release) { OnRelease(step, release); },
      [&](const std::string& refusal) { OnRefused(step, refusal); });
}

void AdvancePreparation(StepContext& step) {
  Engine& engine = step.engine;
  while (const std::optional<std::string> path = engine.loop_guard.TakeRested(step.now)) {
    if (!engine.closing) Reload(step, {*path});
  }
  if (!engine.rollover || !Is<Rollover::Debouncing>(engine.rollover->phase) ||
      step.now < engine.rollover->quiet_at) {
    return;
  }
  engine.rollover->open_files.clear();
  engine.loop_guard.OnReloadBegan(step.now);
  if (!step.settings.builds) return OnBuilt(step);
  engine.rollover->phase = Rollover::Building{};
  step.Log(Occurrence::kRolloverStage, "building");
  step.actions.emplace_back(action::RunBuild{});
}

}  // namespace understudy
