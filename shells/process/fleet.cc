#include "shells/process/fleet.h"

#include <csignal>

#include "shells/channel/channel.h"

namespace understudy {

Fleet::Fleet(Loop& loop, const Reaper& reaper, Program server, Secrets secrets, ByteCount max_frame,
             const EventSink& sink, Hooks hooks)
    : loop_(loop),
      reaper_(reaper),
      server_(std::move(server)),
      secrets_(std::move(secrets)),
      max_frame_(max_frame),
      sink_(sink),
      hooks_(std::move(hooks)),
      child_signal_(loop, SIGCHLD, [this] { OnChildSignal(); }),
      background_(loop) {}

void Fleet::Start(const action::StartWorker& start) {
  WorkerProcess& worker = workers_
                              .try_emplace(start.worker, loop_, start.worker, max_frame_, secrets_,
                                           sink_, hooks_.before_output)
                              .first->second;
  hooks_.before_start();
  if (start.release) secrets_.LearnFrom(start.release->arguments);
  const int if_orphaned = start.trial ? SIGKILL : SIGTERM;
  if (!start.release) return worker.Adopt(Child::Spawn(server_, reaper_, if_orphaned));

  background_.Run(
      [this, &worker, if_orphaned, release = *start.release]() -> Background::Conclusion {
        return [this, &worker, if_orphaned, release, verdict = VerifyExecutable(release)] {
          if (!verdict.ok()) return worker.Adopt(verdict);
          worker.Adopt(Child::Spawn(ProgramOf(release, server_), reaper_, if_orphaned));
        };
      });
}

void Fleet::StartBuild(const std::string& command, BuildProcess::Relay relay) {
  absl::StatusOr<Child> child = Child::Spawn(BuildProcess::ProgramFor(command), reaper_);
  if (child.ok()) {
    build_.emplace(loop_, *std::move(child), secrets_, std::move(relay));
  } else {
    sink_(event::BuildFinished{"could not start: " + std::string(child.status().message()), {}});
  }
}

void Fleet::SignalBuild(Signal signal) {
  if (build_) build_->SendSignal(signal);
}

void Fleet::Look() {
  for (auto& [id, worker] : workers_) {
    worker.CatchUp();
    worker.Look();
  }
}

void Fleet::Flush() {
  if (build_ && build_->signalled()) CheckBuild();
  for (auto place = workers_.begin(); place != workers_.end();) {
    place->second.Flush();
    place = place->second.gone() ? workers_.erase(place) : std::next(place);
  }
}

void Fleet::OnChildSignal() {
  for (auto& [id, worker] : workers_) worker.CheckForExit();
  CheckBuild();
}

void Fleet::CheckBuild() {
  if (std::optional<event::BuildFinished> outcome = build_ ? build_->FindOutcome() : std::nullopt) {
    build_.reset();
    sink_(std::move(*outcome));
  }
}

}  // namespace understudy
