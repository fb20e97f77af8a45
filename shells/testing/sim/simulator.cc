#include "shells/testing/sim/simulator.h"

#include <map>
#include <memory>
#include <stdexcept>
#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/step.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/testing/sim/world/archive.h"
#include "shells/testing/sim/world/client.h"
#include "shells/testing/sim/world/process.h"
#include "shells/testing/sim/world/publisher.h"
#include "shells/testing/sim/world/site.h"
#include "shells/testing/sim/world/witness.h"

namespace understudy::sim {
namespace {

// Far more than any session needs; one that gets here is going round in circles.
constexpr size_t kMaxSteps = 100'000;

// The first may be the one that is told of lost state, or the one that wakes a stopped service.
constexpr int kMostLastCalls = 3;

// The shell of a simulated session.
class Simulation {
 public:
  explicit Simulation(uint64_t seed) : world_(seed) { run_.settings = world_.scenario().settings; }

  Run Play() && {
    Begin();
    RunToRest();
    Note(checker_.CheckAtRest());
    TryService();
    client_.EndInput();
    RunToRest();
    Note(checker_.CheckAtRest());
    run_.tally = std::move(world_.tally());
    return std::move(run_);
  }

 private:
  bool over() const { return exited_ || run_.violation; }

  void Begin() {
    const Scenario& scenario = world_.scenario();
    world_.Emit(event::Started{});
    // Until a worker has served, a flawed generation cannot be told from a sound one.
    const bool waits = scenario.gentle || world_.random().Percent(70);
    client_.Start([this, waits] {
      if (waits) publisher_.Start();
    });
    if (scenario.is_taken_up)
      world_.After(world_.random().UpTo(scenario.length),
                   [this] { world_.Emit(event::SessionResumed{}); });
    if (scenario.has_rival)
      world_.After(world_.random().UpTo(scenario.length),
                   [this] { world_.Emit(event::RivalWrote{/*is_news=*/true}); });
    for (uint64_t left = world_.random().Below(6); left > 0; --left)
      world_.After(world_.random().UpTo(scenario.length),
                   [this] { world_.Emit(event::UpgradeRequested{}); });
    if (!waits) publisher_.Start();
    world_.After(scenario.length, [] {});  // There is no rest before the faults stop.

    if (scenario.ending == Scenario::Ending::kAtRest) return;
    const Duration end = world_.random().UpTo(scenario.length);
    if (scenario.ending == Scenario::Ending::kInputEnds) {
      if (world_.random().Percent(30))
        world_.After(world_.random().UpTo(end), [this] { world_.Emit(event::ParentEnded{}); });
      world_.After(end, [this] { client_.EndInput(); });
      if (world_.random().Percent(70)) return;
    }
    world_.After(end + world_.Latency(), [this] {
      world_.Emit(event::ShutdownRequested{
          "a signal", world_.random().OneOf<std::optional<Signal>>(
                          {Signal::kTerminate, Signal::kInterrupt, std::nullopt})});
    });
  }

  void TryService() {
    for (int count = 0; count < kMostLastCalls && !over() && !client_.last_call_succeeded();
         ++count) {
      client_.MakeLastCall();
      RunToRest();
    }
    if (over() || client_.last_call_succeeded()) return;
    Note({{LawName::kProgress, "calls still fail after the faults have stopped"}});
  }

  void RunToRest() {
    while (!over()) {
      if (std::optional<Event> event = world_.TakeEvent()) {
        Feed(*event);
        continue;
      }
      if (TryToHandOver()) continue;
      const Deadline deadline = state_.deadline();
      const Deadline chore = world_.NextChore();
      if (!deadline && !chore) return;
      // A real timer is a little late, so what is due at about the same time may come first.
      if (chore && (!deadline || *chore < *deadline ||
                    (*chore < *deadline + 1ms && world_.random().Percent(50)))) {
        world_.DoNextChore();
      } else {
        world_.AdvanceTo(*deadline);
        for (const auto& [id, process] : processes_) process->Look();
        world_.Emit(event::Tick{});
      }
    }
  }

  bool TryToHandOver() {
    const auto is_busy = [](const auto& entry) { return !entry.second.is_at_rest(); };
    if (!state_.can_be_handed_over() || std::ranges::any_of(sites_, is_busy)) return false;
    if (world_.random().Percent(10)) {
      world_.Emit(event::UpgradeFailed{"the new program does not run"});
      return true;
    }
    for (auto& [id, site] : sites_) site.HandOver();
    twin_ = state_;
    Feed({world_.now(), event::HandedOver{"9.9.9"}});
    return true;
  }

  // A field that the hand-over lacks shows sooner or later as a difference.
  void CompareWithTwin(Event event, const std::vector<Action>& actions) {
    if (!twin_) return;
    const bool parts = Is<event::HandedOver>(event.what);
    if (parts) event.what = event::UpgradeFailed{};
    Transition kept = Step(*std::move(twin_), event);
    twin_ = std::move(kept.state);
    if (parts && !kept.actions.empty()) kept.actions.front() = actions.front();
    if (kept.actions != actions || twin_->deadline() != state_.deadline())
      Note({{LawName::kCoreAssertion,
             "it would have acted otherwise without the upgrade; does a Carry() lack a field?"}});
  }

  void Feed(const Event& event) {
    run_.events.push_back(event);
    kinds::Note(event);
    if (const auto* output = std::get_if<event::WorkerLine>(&event.what)) {
      witness_.OnWorkerLine(output->worker, output->line);
    }
    std::vector<Action> actions;
    try {
      Transition transition = CheckedStep(std::move(state_), event);
      state_ = std::move(transition.state);
      actions = std::move(transition.actions);
    } catch (const std::logic_error& error) {
      return Note({{LawName::kCoreAssertion, error.what()}});
    }
    Note(checker_.Check(run_.events.back(), actions, state_.deadline()));
    CompareWithTwin(event, actions);
    for (const Action& action : actions) Perform(action);
    Note(witness_.TakeViolations());
    Note(disk_.TakeViolations());
    if (run_.events.size() == kMaxSteps) Note({{LawName::kProgress, "the session never rests"}});
  }

  void Perform(const Action& action) {
    const auto site = sites_.find(WorkerOf(action).value_or(WorkerId{}));
    if (site != sites_.end() && !Is<action::Log>(action)) return site->second.Perform(action);
    Match(
        action,
        [&](const action::SendToClient& send) {
          witness_.OnSentToClient(world_.Parse(send.line.view()));
          client_.Receive(send.line);
        },
        [&](const action::SendToWorker& send) { processes_.at(send.worker)->Send(send.line); },
        [&](const action::StartWorker& start) {
          const Generation generation = publisher_.GenerationFor(start.release);
          if (generation.flaw != Flaw::kNone) witness_.OnBrokenCodeStarted();
          if (world_.scenario().settings.remote) {
            sites_.try_emplace(start.worker, world_, witness_, start.worker, generation);
            return;
          }
          processes_[start.worker] = std::make_unique<Process>(
              world_, witness_, disk_, start.worker, generation, start.trial);
        },
        [&](const action::CloseWorkerInput& close) { processes_.at(close.worker)->CloseInput(); },
        [&](const action::SignalWorker& kill) {
          processes_.at(kill.worker)->SendSignal(kill.signal);
        },
        [&](const action::AbandonWorker& abandon) { processes_.at(abandon.worker)->Abandon(); },
        [&](const action::PauseWorker& pause) { processes_.at(pause.worker)->Pause(pause.paused); },
        [&](const action::ObserveWorker& observe) {
          processes_.at(observe.worker)->Observe(observe.observed);
        },
        [&](const action::MeasureWorker& measure) { processes_.at(measure.worker)->Measure(); },
        [&](const action::CountDiskWrites& count) {
          const ByteCount written{world_.random().Percent(10) ? 4096U : 0U};
          world_.After(0s, [this, count, written] {
            world_.Emit(event::DiskWritesCounted{count.worker, written});
          });
        },
        [&](const action::WantTurn& turn) {
          if (!turn.wanted) return;
          ++world_.tally()["turn"];
          world_.After(world_.Strikes(Fault::kSlowStart) ? world_.Stall() : world_.Latency(),
                       [this] { world_.Emit(event::TurnGranted{}); });
        },
        [&](const action::RunOnStop& run) {
          ++world_.tally()["on-stop"];
          world_.After(world_.Strikes(Fault::kSlowStart) ? world_.Stall() : world_.Latency(),
                       [this, run] {
                         world_.Emit(event::OnStopFinished{run.worker, std::nullopt});
                       });
        },
        [&](const action::KillOnStop&) { ++world_.tally()["on-stop killed"]; },
        [](const action::RelayOutput&) {},
        [&](const action::Log& log) {
          ++world_.tally()[std::string(NameOf(log.occurrence))];
          witness_.OnLog(log);
        },
        [&](const action::RunBuild&) { publisher_.RunBuild(); },
        [&](const action::ReadChannel&) { publisher_.ReadChannel(); },
        [&](const action::SignalBuild& signal) { publisher_.SignalBuild(signal.signal); },
        [&](const action::LoadSnapshot& load) { LoadSnapshot(world_, load); },
        [&](const action::SaveSnapshot&) { ++world_.tally()["snapshot saved"]; },
        [](const action::RolloverOutcome&) {},
        [&](const action::Exit& exit) {
          ++world_.tally()[Cat("exit ", exit.status)];
          exited_ = true;
        });
  }

  void Note(std::vector<Violation> violations) {
    if (!run_.violation && !violations.empty()) run_.violation = std::move(violations.front());
  }

  World world_;
  Witness witness_{world_};
  Disk disk_{world_};
  Client client_{world_, witness_};
  Publisher publisher_{world_};
  std::map<WorkerId, std::unique_ptr<Process>> processes_;
  std::map<WorkerId, Site> sites_;
  State state_{world_.scenario().settings};
  std::optional<State> twin_;  // As if the last upgrade had failed.
  LawChecker checker_{world_.scenario().settings};
  Run run_;
  bool exited_ = false;
};

}  // namespace

Run Simulate(uint64_t seed) { return Simulation(seed).Play(); }

}  // namespace understudy::sim
