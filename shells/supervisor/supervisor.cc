#include "shells/supervisor/supervisor.h"

#include <algorithm>
#include <cstdlib>

#include "core/base/text.h"
#include "core/status.h"
#include "core/version.h"

namespace understudy {

// Hands each action to its port.
class Supervisor::Performer {
 public:
  explicit Performer(Supervisor& supervisor)
      : supervisor_(supervisor), ports_(*supervisor.ports_) {}

  void operator()(const action::SendToClient& send) { ports_.client.Send(send.line); }
  void operator()(const action::SendToWorker& send) { WorkerFor(send).Send(send.line); }
  void operator()(const action::StartWorker& start) { ports_.workers.Start(start); }
  void operator()(action::CloseWorkerInput close) { WorkerFor(close).CloseInput(); }
  void operator()(action::SignalWorker signal) { WorkerFor(signal).SendSignal(signal); }
  void operator()(action::AbandonWorker abandon) { WorkerFor(abandon).Abandon(); }
  void operator()(action::PauseWorker pause) { WorkerFor(pause).Pause(pause.paused); }
  void operator()(action::ObserveWorker observe) { WorkerFor(observe).Observe(observe.observed); }
  void operator()(action::MeasureWorker measure) { ports_.workers.Measure(measure.worker); }
  void operator()(action::CountDiskWrites count) { WorkerFor(count).CountDiskWrites(); }
  void operator()(action::WantTurn turn) {
    if (ports_.want_turn) ports_.want_turn(turn.wanted);
  }
  void operator()(action::RunOnStop run) { ports_.workers.RunOnStop(run.worker); }
  void operator()(action::KillOnStop kill) { ports_.workers.KillOnStop(kill.worker); }
  void operator()(const action::RelayOutput& relay) {
    supervisor_.log_.Relay(relay.unmasked.value_or(relay.lines).view());
  }
  void operator()(const action::Log& line) {
    supervisor_.log_.Log(supervisor_.label_ + line.message);
  }
  void operator()(action::RunBuild) { ports_.run_build(); }
  void operator()(action::ReadChannel) { ports_.read_channel(); }
  void operator()(action::SignalBuild signal) { ports_.signal_build(signal.signal); }
  void operator()(const action::LoadSnapshot& load) { ports_.snapshots.Load(load); }
  void operator()(const action::SaveSnapshot& save) { ports_.snapshots.Save(save); }
  // It is for the observer that holds the ticket.
  void operator()(const action::RolloverOutcome&) {}
  void operator()(action::Exit exit) {
    supervisor_.exit_status_ = exit.status;
    ports_.client.Finish();
  }

 private:
  WorkerLink& WorkerFor(const auto& action) { return ports_.workers.worker(action.worker); }

  Supervisor& supervisor_;
  Ports& ports_;
};

Supervisor::Supervisor(Loop& loop, LogSink& log, Settings settings, std::string label)
    : loop_(loop),
      log_(log),
      label_(std::move(label)),
      state_(std::move(settings)),
      sink_(loop, [this](Event&& event) { Receive(std::move(event)); }),
      timer_(loop, [this] { Tick(); }),
      before_waiting_(loop, [this] { Flush(); }) {}

void Supervisor::Start(Ports ports) {
  ports_.emplace(std::move(ports));
  is_resumed_ ? Post(event::HandedOver{std::string(kProductVersion)}) : Post(event::Started{});
}

int Supervisor::Run(Ports ports) {
  Start(std::move(ports));
  loop_.Run();
  ports_.reset();
  return exit_status_.value_or(EXIT_FAILURE);
}

void Supervisor::RelayCommandOutput(std::string_view unmasked, std::string_view masked) {
  log_.Relay(unmasked);
  for (Observer* observer : observers_) observer->OnCommandOutput(masked);
}

void Supervisor::NoteLinkInput(WorkerId worker, const link::Input& input) {
  for (Observer* observer : observers_) observer->OnLinkInput(worker, input);
}

v1::Status Supervisor::Status() const {
  v1::Status status = StatusOf(state_, loop_.Now());
  status.set_uptime_seconds(std::chrono::duration<double>(loop_.Age()).count());
  status.mutable_counters()->set_dropped_log_lines(log_.dropped_lines());
  return status;
}

SharedCatalog Supervisor::Tools() const { return ToolsOf(state_); }

void Supervisor::AddVitals(v1::Status& status) const {
  for (v1::WorkerStatus& worker : *status.mutable_workers()) {
    const WorkerLink::Vitals vitals = ports_->workers.worker(WorkerId{worker.id()}).Inspect();
    if (vitals.pid != 0) worker.set_pid(vitals.pid);
    worker.set_memory_bytes(vitals.memory.value);
  }
}

void Supervisor::Receive(Event&& event) {
  if (exit_status_) return;
  loop_.Stir();
  // What one line of a read causes comes before the next line, and has a later time.
  latest_ = event.at = std::max(event.at, latest_);
  if (std::exchange(stepping_, true)) return waiting_.push_back(std::move(event));
  Apply(event);
  for (; !waiting_.empty(); waiting_.pop_front()) {
    if (!exit_status_) Apply(waiting_.front());
  }
  stepping_ = false;
  stepped_ = true;
}

void Supervisor::Apply(const Event& event) {
  try {
    StepInPlace(state_, event, actions_);
  } catch (const std::logic_error& bug) {
    return OnBug(event, bug);
  }
  for (Observer* observer : observers_) observer->OnStep(event, actions_);
  for (const Action& action : actions_) std::visit(Performer(*this), action);
  actions_.clear();
}

void Supervisor::OnBug(const Event& event, const std::logic_error& bug) {
  // A trace is worth most when it ends with the event that broke the core.
  for (Observer* observer : observers_) {
    observer->OnStep(event, {});
    observer->OnFlush();
  }
  log_.Log(Cat("internal error, please report it: ", bug.what()));
  log_.Flush();
  if (!ports_->on_broken) std::abort();  // The reaper ends the workers.
  state_ = State(Settings());
  actions_.clear();
  exit_status_ = EXIT_FAILURE;
  ports_->on_broken();
}

// Writes wait until here, so that all the lines from one turn of the loop share a system call.
void Supervisor::Flush() {
  bool has_ticked = false;
  do {
    stepped_ = false;
    for (Observer* observer : observers_) observer->OnFlush();
    log_.Flush();
    ports_->client.Flush();
    ports_->workers.Flush();
    if (stepped_ || !state_.can_be_handed_over() || !ports_->upgrades->IsQuiet()) continue;
    // A trace stores what a link was told with the next step, so there must be one.
    std::exchange(has_ticked, true) ? ports_->upgrades->HandOver() : Post(event::Tick{});
  } while (stepped_);
  timer_.SetNoLaterThan(state_.deadline());
  if (exit_status_ && !ports_->client.has_output()) loop_.Stop();
}

void Supervisor::Tick() {
  // What has come by now is in time, however late we are to see it.
  ports_->workers.Look();
  if (IsDue(state_.deadline(), loop_.Now())) Post(event::Tick{});
}

}  // namespace understudy
