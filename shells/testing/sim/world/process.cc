#include "shells/testing/sim/world/process.h"

#include <algorithm>
#include <csignal>
#include <utility>

namespace understudy::sim {

Process::Process(World& world, Witness& witness, Disk& disk, WorkerId id, Generation generation,
                 bool confined)
    : world_(world),
      witness_(witness),
      disk_(disk),
      id_(id),
      confined_(confined),
      server_(world, *this, id, generation) {
  world_.After(world_.Latency(), [this, generation] { Spawn(generation.flaw); });
}

void Process::Spawn(Flaw flaw) {
  if (flaw == Flaw::kCannotExecute || world_.Strikes(Fault::kSpawnFails)) {
    dead_ = gone_ = true;
    return world_.Emit(event::SpawnFailed{id_, "no such file or directory"});
  }
  spawned_ = true;
  world_.Emit(event::WorkerSpawned{id_, static_cast<int>(1000 + NumberOf(id_))});
  if (killed_) return Die(0, SIGKILL);
  if (flaw == Flaw::kExitsAtStart) {
    world_.Emit(event::WorkerStderr{id_, SharedText("SyntaxError\n")});
    return Die(1, 0);
  }
  if (world_.scenario().holds_port && !world_.calm() && !world_.TakePort(id_)) {
    ++world_.tally()["port in use"];
    world_.Emit(event::WorkerStderr{id_, SharedText("Error: listen EADDRINUSE\n")});
    return Die(1, 0);
  }
  if (world_.Strikes(Fault::kLeavesChild)) {
    child_ = world_.random().OneOf({Child::kInGroup, Child::kEscaped});
  }
  if (flaw == Flaw::kNeverStarts) Freeze(world_.UntilCalm());
  if (world_.Strikes(Fault::kSlowStart)) Freeze(world_.Stall());
  if (world_.Strikes(Fault::kCrash) || world_.Strikes(Fault::kCrash)) {
    world_.After(world_.Stall(), [this] { Die(0, SIGKILL); });
  }
  Later(world_.Latency(), [this] { Load(); });
  ReportSoon();
}

void Process::Load() {
  const Scenario& scenario = world_.scenario();
  const bool rewrites = scenario.migrates || scenario.store == Scenario::Store::kSavedAlways;
  if (confined_ && rewrites && world_.random().Percent(70)) {
    ++world_.tally()["write denied"];
    Complain("Error: EACCES: permission denied\n");
    return Die(1, 0);
  }
  if (!confined_) disk_.Load(id_);
  if (!confined_ && rewrites) disk_.BeginSave(id_);
  Later(world_.Latency(), [this, rewrites] {
    if (!confined_ && world_.scenario().migrates) disk_.Migrate(id_);
    if (!confined_ && rewrites) disk_.EndSave(id_);
    loaded_ = true;
    ReadSoon();
  });
}

void Process::Store(uint64_t serial) {
  disk_.Write(id_, serial);
  wrote_file_ |= !world_.scenario().saves_late();
}

void Process::Exit(int signal) {
  const Scenario::Store store = world_.scenario().store;
  if (!loaded_ || confined_ || store == Scenario::Store::kNone ||
      store == Scenario::Store::kSavedOnWrite)
    return Die(0, signal);
  if (dead_ || std::exchange(exiting_, true)) return;
  disk_.BeginSave(id_);
  wrote_file_ = true;
  if (store == Scenario::Store::kSavedByChild) return LeaveSavingChild();
  Later(world_.Strikes(Fault::kSlowAnswer) ? world_.Stall() : world_.Latency(), [this] {
    disk_.EndSave(id_);
    ++world_.tally()["save at exit"];
    Die(0, 0);
  });
}

void Process::LeaveSavingChild() {
  child_saves_ = true;
  Die(0, 0);
  world_.After(world_.Strikes(Fault::kSlowAnswer) ? world_.Stall() : world_.Latency(), [this] {
    if (!std::exchange(child_saves_, false)) return;
    disk_.EndSave(id_);
    disk_.OnDeath(id_, /*too_soon=*/false);
    ++world_.tally()["save by a child"];
    tree_ended_ = reported_exit_;
    Look();
  });
}

void Process::Look() {
  if (!observed_ || !spawned_ || killed_ || gone_) return;
  world_.Emit(event::WorkerObserved{id_, std::exchange(wrote_file_, false),
                                    ByteCount{bytes_sent_ - bytes_read_},
                                    std::exchange(tree_ended_, false)});
}

void Process::Measure() {
  world_.After(world_.Latency(), [this] {
    if (!gone_) world_.Emit(event::WorkerMeasured{id_, Mebibytes(server_.bloated() ? 900 : 50)});
  });
}

void Process::Complain(std::string line) {
  world_.Emit(event::WorkerStderr{id_, SharedText(std::move(line))});
}

bool Process::IsTooSoonToKill() const {
  const Settings& settings = world_.scenario().settings;
  if (asked_to_stop_at_) return world_.now() < *asked_to_stop_at_ + settings.stop_grace;
  // One that the client opens itself has no time limit, and is killed only as an option says.
  if (loaded_ || witness_.WasActivated(id_) || witness_.is_closing()) return loaded_;
  return world_.now() < started_at_ + settings.startup_timeout.value_or(kDefaultStartupTimeout);
}

void Process::Send(const SharedText& line) {
  const Line parsed = world_.Parse(line.view());
  const auto* frame = std::get_if<Frame>(&parsed.content);
  if (frame == nullptr) return;  // The laws report it.
  witness_.OnSent(id_, *frame);
  bytes_sent_ += line.size() + 1;
  if (!input_closed_) input_.push_back(*frame);
  ReadSoon();
  if (input_broken_ || bytes_sent_ - bytes_read_ > world_.scenario().pipe_capacity) ReportSoon();
}

void Process::CloseInput() {
  input_closed_ = true;
  if (!asked_to_stop_at_) asked_to_stop_at_ = world_.now();
  ReadSoon();
}

void Process::SendSignal(Signal signal) {
  const bool kills = signal == Signal::kKill;
  if (kills && !killed_) kill_is_too_soon_ = IsTooSoonToKill();
  if (!asked_to_stop_at_) asked_to_stop_at_ = world_.now();
  killed_ |= kills;
  if (kills && std::exchange(child_saves_, false)) disk_.OnDeath(id_, kill_is_too_soon_);
  if (!spawned_ || (!kills && world_.Strikes(Fault::kIgnoresStop))) return;
  // Until the signal lands, the worker may still read and answer.
  world_.After(world_.Latency(), [this, kills, signal] {
    if (kills && child_ == Child::kInGroup) child_ = Child::kNone;
    kills ? Die(0, SIGKILL) : Exit(static_cast<int>(signal));
    ReportSoon();
  });
}

void Process::Abandon() {
  abandoned_ = true;
  ReportSoon();
}

void Process::Pause(bool paused) {
  paused_ = paused;
  ReportSoon();
}

void Process::Print(std::string line) {
  if (dead_ || output_closed_) return;
  const bool crashes = world_.Strikes(Fault::kCrash);
  if (crashes) line.resize(world_.random().Below(line.size() + 1));
  output_.push_back(std::move(line));
  if (crashes) Die(0, SIGSEGV);
  ReportSoon();
}

void Process::Later(Duration delay, std::function<void()> chore) {
  world_.After(delay, [this, chore = std::move(chore)] {
    if (dead_) return;
    if (frozen_until_ > world_.now()) return Later(frozen_until_ - world_.now(), chore);
    chore();
  });
}

void Process::Freeze(Duration time) {
  frozen_until_ = std::max(frozen_until_, world_.now() + time);
}

void Process::ReadSoon() {
  if (!loaded_ || reading_ || (input_.empty() && !input_closed_)) return;
  reading_ = true;
  Later(world_.Strikes(Fault::kSlowReader) ? world_.Stall() : world_.Latency(), [this] { Read(); });
}

void Process::Read() {
  reading_ = false;
  if (input_broken_) return;
  if (input_.empty()) {
    if (!world_.Strikes(Fault::kIgnoresStop)) Later(world_.Latency(), [this] { Exit(0); });
    return;
  }
  if (Misbehave()) return;
  const Frame frame = std::move(input_.front());
  input_.pop_front();
  bytes_read_ += frame.size().value + 1;
  witness_.OnRead(id_, frame);
  server_.Receive(frame);
  if (world_.Strikes(Fault::kHang)) Freeze(world_.Stall());
  if (reported_backlog_ > 0) ReportSoon();
  ReadSoon();
}

// Returns whether the worker will read no more.
bool Process::Misbehave() {
  if (world_.Strikes(Fault::kCrash)) {
    const uint64_t size = input_.front().size().value;
    const uint64_t anywhere = world_.random().Below(size);
    const auto taken = world_.random().OneOf<uint64_t>({0, 1, anywhere, size, size + 1});
    bytes_read_ += taken;
    if (taken > 0) {
      witness_.OnRead(id_, input_.front());
      input_.pop_front();
    }
    Die(world_.random().OneOf({0, 1}), 0);
    return true;
  }
  if (!world_.Strikes(Fault::kClosesPipe) || !world_.random().Percent(25)) return false;
  (world_.random().Percent(50) ? input_broken_ : output_closed_) = true;
  ReportSoon();
  return input_broken_;
}

void Process::Die(int code, int signal) {
  if (std::exchange(dead_, true)) return;
  child_saves_ = child_saves_ && !killed_;
  if (!child_saves_) disk_.OnDeath(id_, kill_is_too_soon_);
  world_.ReleasePort(id_);
  world_.After(world_.Latency(), [this, code, signal] {
    if (gone_) return;
    world_.Emit(event::WorkerExited{id_, code, signal, child_saves_});
    reported_exit_ = true;
    ReportSoon();
  });
  ReportSoon();
}

void Process::ReportSoon() {
  if (!std::exchange(reporting_, true)) world_.After(world_.Latency(), [this] { Report(); });
}

void Process::Report() {
  reporting_ = false;
  if (!spawned_ || gone_) return;
  const bool all_reported = reported_exit_ && reported_end_of_output_ && child_ == Child::kNone;
  if (killed_ && (all_reported || (abandoned_ && dead_ && output_.empty()))) return ReportGone();

  ReportInput();
  if (paused_ && !killed_) return;
  const bool pending = !output_.empty();
  for (; !output_.empty(); output_.pop_front()) {
    world_.Emit(event::WorkerLine{id_, world_.Receive(Decoder::Source::kWorker, output_.front())});
  }
  const bool ended = output_closed_ || (dead_ && child_ == Child::kNone);
  if (ended && !std::exchange(reported_end_of_output_, true)) {
    world_.Emit(event::WorkerOutputEnded{id_});
    ReportSoon();
  }
  if (pending && abandoned_) ReportSoon();
}

void Process::ReportInput() {
  const uint64_t waiting = bytes_sent_ - bytes_read_;
  if (input_broken_ && !std::exchange(reported_broken_input_, true)) {
    world_.Emit(event::WorkerInputBroken{id_});
  }
  const uint64_t backlog = waiting - std::min(waiting, world_.scenario().pipe_capacity);
  const bool newsworthy = reported_backlog_ == 0 ? backlog > 0 : backlog < reported_backlog_;
  if (newsworthy && !dead_) world_.Emit(event::WorkerBacklog{id_, ByteCount{backlog}});
  reported_backlog_ = backlog;
}

// Alone in its chore, so that nothing is sent between the count and its report.
void Process::ReportGone() {
  gone_ = true;
  // Closing our end of the pipe may have given up the means of counting what is left in it.
  const bool provable = child_ == Child::kNone && (!input_closed_ || world_.random().Percent(50));
  if (child_ == Child::kEscaped) {
    ++world_.tally()["escaped child"];
    for (const Frame& frame : input_) witness_.OnRead(id_, frame);
  }
  world_.Emit(event::WorkerGone{
      id_, provable ? std::optional(ByteCount{bytes_sent_ - bytes_read_}) : std::nullopt});
}

}  // namespace understudy::sim
