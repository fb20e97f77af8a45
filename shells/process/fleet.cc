#include "shells/process/fleet.h"

#include <csignal>

#include "shells/channel/channel.h"
#include "shells/process/confinement.h"

namespace understudy {
namespace {

constexpr Duration kFleetLookInterval = 25ms;

}  // namespace

Fleet::Fleet(Loop& loop, const Reaper& reaper, Program server, Secrets secrets, ByteCount max_frame,
             const EventSink& sink, Hooks hooks)
    : loop_(loop),
      reaper_(reaper),
      server_(std::move(server)),
      secrets_(std::move(secrets)),
      max_frame_(max_frame),
      sink_(sink),
      hooks_(std::move(hooks)),
      next_try_(loop, [this] { LaunchFirstIfFree(); }),
      child_signal_(loop, SIGCHLD, [this] { OnChildSignal(); }),
      background_(loop) {}

void Fleet::Start(const action::StartWorker& ordered) {
  const action::StartWorker start{ordered.worker, ordered.release, ordered.trial || confines_all_};
  workers_.try_emplace(start.worker, loop_, start.worker, max_frame_, secrets_, sink_,
                       hooks_.before_output);
  if (start.worker != WorkerId{1}) return Launch(start);
  first_ = {start, reaper_.FindBusyPeers(), sink_.Now() + StopPlan::kLongestAwaitedSave};
  LaunchFirstIfFree();
}

void Fleet::LaunchFirstIfFree() {
  WorkerProcess& worker = workers_.at(first_.value().start.worker);
  if (!worker.killed() && sink_.Now() < first_->latest &&
      std::ranges::any_of(first_->awaited, IsAlive))
    return next_try_.Set(sink_.Now() + kFleetLookInterval);
  Launch(first_->start);
}

void Fleet::Launch(const action::StartWorker& start) {
  WorkerProcess& worker = workers_.at(start.worker);
  hooks_.before_start();
  if (start.release) secrets_.LearnFrom(start.release->arguments);
  if (!start.release) return worker.Adopt(Spawn(server_, start.trial));

  background_.Run(
      [this, &worker, trial = start.trial, release = *start.release]() -> Background::Conclusion {
        return [this, &worker, trial, release, verdict = VerifyExecutable(release)] {
          if (!verdict.ok()) return worker.Adopt(verdict);
          worker.Adopt(Spawn(ProgramOf(release, server_), trial));
        };
      });
}

absl::StatusOr<Child> Fleet::Spawn(const Program& program, bool trial) const {
  if (!trial) return Child::Spawn(program, reaper_, ChildRole::kWorker);
  std::vector<std::string> logs;
  for (const auto& [id, other] : workers_) {
    if (other.tree()) std::ranges::move(LogsOf(*other.tree()), std::back_inserter(logs));
  }
  return Child::Spawn(program, reaper_, ChildRole::kTrial, logs);
}

void Fleet::Measure(WorkerId id) {
  background_.Run([this, id, tree = workers_.at(id).tree()]() -> Background::Conclusion {
    return [this, id, memory = tree ? tree->Memory() : ByteCount{}] {
      if (workers_.contains(id)) sink_(event::WorkerMeasured{id, memory});
    };
  });
}

// The core asks as it learns that the worker is gone, so Flush() has yet to remove that.
void Fleet::RunOnStop(WorkerId id) {
  const ProcessTree& tree = workers_.at(id).tree().value();
  absl::StatusOr<Child> child = Child::Spawn(
      ForWorker(reaper_.policy().on_stop.value(), tree.name()), reaper_, ChildRole::kOnStop);
  reaper_.Tell({Reaper::Order::Verb::kForget, tree, ChildRole::kWorker});
  if (child.ok()) {
    on_stop_.try_emplace(id, loop_, *std::move(child), secrets_, hooks_.relay);
  } else {
    sink_(event::OnStopFinished{id, "could not start: " + std::string(child.status().message())});
  }
}

void Fleet::KillOnStop(WorkerId id) {
  if (const auto command = on_stop_.find(id); command != on_stop_.end())
    command->second.SendSignal(Signal::kKill);
}

void Fleet::StartBuild(const std::string& command) {
  absl::StatusOr<Child> child =
      Child::Spawn(ShellProgram(command, ChildEnvironment({})), reaper_, ChildRole::kBuild);
  if (child.ok()) {
    build_.emplace(loop_, *std::move(child), secrets_, hooks_.relay);
  } else {
    sink_(event::BuildFinished{"could not start: " + std::string(child.status().message()), {}});
  }
}

void Fleet::SignalBuild(Signal signal) {
  if (build_) build_->SendSignal(signal);
}

void Fleet::WindDown(std::function<void()> then) {
  const StopTimes times = reaper_.policy().times;
  for (auto& [id, worker] : workers_) {
    worker.CloseInput();
    worker.Pause(false);
    if (worker.tree()) stops_.try_emplace(id, *worker.tree(), times, times.save_delay());
  }
  next_stop_
      .emplace(loop_,
               [this, then = std::move(then)] {
                 for (auto stop = stops_.begin(); stop != stops_.end();) {
                   const auto worker = workers_.find(stop->first);
                   const bool is_over =
                       worker == workers_.end() || worker->second.Proceed(stop->second);
                   stop = is_over ? stops_.erase(stop) : std::next(stop);
                 }
                 stops_.empty() ? then() : next_stop_->Set(sink_.Now() + kFleetLookInterval);
               })
      .Set(sink_.Now());
}

bool Fleet::IsQuiet() const {
  return !build_ && on_stop_.empty() &&
         std::ranges::all_of(workers_, [](const auto& entry) { return entry.second.IsQuiet(); });
}

void Fleet::Bequeath(v1::HandOver& hand_over) const {
  reaper_.Bequeath(hand_over);
  for (const auto& [id, worker] : workers_) worker.Bequeath(hand_over);
}

void Fleet::TakeOver(const v1::HandOver& hand_over,
                     const std::vector<std::string>& release_arguments) {
  secrets_.LearnFrom(release_arguments);
  if (const WorkerId id{hand_over.worker()}; hand_over.has_local()) {
    workers_.try_emplace(id, loop_, id, max_frame_, secrets_, sink_, hooks_.before_output)
        .first->second.TakeOver(hand_over.local(), reaper_);
  }
  Reaper::Relieve(hand_over);
}

void Fleet::Look() {
  for (auto& [id, worker] : workers_) {
    worker.CatchUp();
    worker.Look();
  }
}

void Fleet::Flush() {
  if (build_ && build_->signalled()) CheckCommands();
  for (auto place = workers_.begin(); place != workers_.end();) {
    place->second.Flush();
    place = place->second.gone() ? workers_.erase(place) : std::next(place);
  }
}

void Fleet::OnChildSignal() {
  for (auto& [id, worker] : workers_) worker.CheckForExit();
  CheckCommands();
}

void Fleet::CheckCommands() {
  if (std::optional<ShellCommand::Outcome> outcome =
          build_ ? build_->FindOutcome() : std::nullopt) {
    build_.reset();
    sink_(event::BuildFinished{std::move(outcome->failure), std::move(outcome->output)});
  }
  for (auto command = on_stop_.begin(); command != on_stop_.end();) {
    const WorkerId id = command->first;
    std::optional<ShellCommand::Outcome> outcome = command->second.FindOutcome();
    command = outcome ? on_stop_.erase(command) : std::next(command);
    if (outcome) sink_(event::OnStopFinished{id, std::move(outcome->failure)});
  }
}

}  // namespace understudy
