#include "shells/stdio/supervisor.h"

#include <algorithm>
#include <csignal>
#include <cstdlib>

#include "core/base/text.h"
#include "core/base/variants.h"

namespace understudy {

Supervisor::Supervisor(Loop& loop, const Reaper& reaper, LogSink& log, Plan plan)
    : loop_(loop),
      log_(log),
      plan_(std::move(plan)),
      state_(plan_.settings),
      sink_(loop, [this](Event&& event) { Receive(std::move(event)); }),
      fleet_(loop, reaper, plan_.server, plan_.secrets, plan_.settings.max_frame, sink_),
      sources_(loop, sink_, log),
      client_(loop, plan_.settings.max_frame, sink_, [this] { sources_.ReportFileChanges(); }),
      timer_(loop, [this] { Tick(); }),
      before_waiting_(loop, [this] { Flush(); }) {
  signals_.emplace_back(loop, SIGINT, [this] { OnSignal(Signal::kInterrupt, "SIGINT"); });
  signals_.emplace_back(loop, SIGTERM, [this] { OnSignal(Signal::kTerminate, "SIGTERM"); });
  signals_.emplace_back(loop, SIGHUP, [this] { OnSignal(Signal::kHangUp, "SIGHUP"); });
}

int Supervisor::Run() {
  absl::Status watching;
  if (!plan_.watch.empty()) watching.Update(sources_.WatchFiles(plan_.watch, plan_.ignore));
  if (!plan_.channel.empty()) watching.Update(sources_.FollowChannel(plan_.channel));
  if (!watching.ok()) {
    log_.Log(std::string(watching.message()));
    return EXIT_FAILURE;
  }
  Post(event::Started{});
  loop_.Run();
  return exit_status_.value_or(EXIT_FAILURE);
}

void Supervisor::Receive(Event&& event) {
  if (exit_status_) return;
  // What one line of a read causes comes before the next line, and has a later time.
  latest_ = event.at = std::max(event.at, latest_);
  if (std::exchange(stepping_, true)) return waiting_.push_back(std::move(event));
  Apply(event);
  for (; !waiting_.empty(); waiting_.pop_front()) Apply(waiting_.front());
  stepping_ = false;
  stepped_ = true;
}

void Supervisor::Apply(const Event& event) {
  const std::vector<Action> actions = TakeStep(event);
  for (Observer* observer : observers_) observer->OnStep(event, actions);
  for (const Action& action : actions) Perform(action);
}

std::vector<Action> Supervisor::TakeStep(const Event& event) {
  try {
    Transition transition = Step(std::move(state_), event);
    state_ = std::move(transition.state);
    return std::move(transition.actions);
  } catch (const std::logic_error& bug) {
    // A trace is worth most when it ends with the event that broke the core.
    for (Observer* observer : observers_) {
      observer->OnStep(event, {});
      observer->OnFlush();
    }
    log_.Log(Cat("internal error, please report it: ", bug.what()));
    log_.Flush();
    std::abort();  // The reaper ends the workers.
  }
}

void Supervisor::Perform(const Action& action) {
  const auto relay_build_output = [this](std::string_view unmasked, std::string_view lines) {
    log_.Relay(unmasked);
    for (Observer* observer : observers_) observer->OnBuildOutput(lines);
  };
  Match(
      action, [&](const action::SendToClient& send) { client_.Send(send.line); },
      [&](const action::SendToWorker& send) { fleet_.worker(send.worker).Send(send.line); },
      [&](const action::StartWorker& start) { fleet_.StartWorker(start); },
      [&](action::CloseWorkerInput close) { fleet_.worker(close.worker).CloseInput(); },
      [&](action::SignalWorker signal) { fleet_.worker(signal.worker).SendSignal(signal.signal); },
      [&](action::AbandonWorker abandon) { fleet_.worker(abandon.worker).Abandon(); },
      [&](action::PauseWorker pause) { fleet_.worker(pause.worker).Pause(pause.paused); },
      [&](action::ObserveWorker observe) {
        fleet_.worker(observe.worker).Observe(observe.observed);
      },
      [&](const action::RelayOutput& relay) {
        log_.Relay((relay.unmasked.size() > 0 ? relay.unmasked : relay.lines).view());
      },
      [&](const action::Log& line) { log_.Log(line.message); },
      [&](action::RunBuild) { fleet_.StartBuild(plan_.build, relay_build_output); },
      [&](action::ReadChannel) { sources_.ReadChannel(); },
      [](const action::RolloverOutcome&) {},  // It is for the observer that holds the ticket.
      [&](action::Exit exit) { exit_status_ = exit.status; });
}

// Writes wait until here, so that all the lines from one turn of the loop share a system call.
void Supervisor::Flush() {
  do {
    stepped_ = false;
    for (Observer* observer : observers_) observer->OnFlush();
    log_.Flush();
    client_.Flush();
    fleet_.Flush();
  } while (stepped_);
  timer_.Set(state_.deadline());
  if (exit_status_ && (signalled_ || !client_.has_output())) loop_.Stop();
}

void Supervisor::Tick() {
  fleet_.Look();
  Post(event::Tick{});
}

void Supervisor::OnSignal(Signal signal, std::string_view name) {
  signalled_ = true;
  Post(event::ShutdownRequested{Cat("received ", name), signal});
}

}  // namespace understudy
