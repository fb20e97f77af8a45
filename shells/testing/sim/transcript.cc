#include "shells/testing/sim/transcript.h"

#include <unistd.h>

#include <cstdlib>
#include <stdexcept>
#include <utility>
#include <vector>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/step.h"
#include "shells/testing/sim/shrink.h"
#include "shells/testing/sim/verdicts.h"
#include "shells/trace/writer.h"

namespace understudy::sim {
namespace {

constexpr size_t kLongestLine = 220;
constexpr size_t kStepsShownOnFailure = 40;

std::string Show(const SharedText& text) { return Printable(Abridge(text.view(), kLongestLine)); }

std::string Show(const Line& line) {
  return Cat(Is<Oversize>(line.content) ? "(oversize) " : "", Show(line.text));
}

std::string Show(const Timeout& timeout) { return timeout ? Spell(*timeout) : "off"; }

std::string Show(const Settings& settings) {
  const auto flag = [](bool on, std::string_view name) { return on ? Cat(" ", name) : ""; };
  return Cat(
      "replays=", settings.max_replays, " in-flight=", settings.max_in_flight,
      " queue=", settings.max_queue, " frame=", Spell(settings.max_frame),
      " retained=", Spell(settings.max_retained), " request=", Show(settings.request_timeout),
      " startup=", Show(settings.startup_timeout), " cancel=", Show(settings.cancel_grace),
      " hang=", Show(settings.hang_timeout), " write=", Show(settings.write_timeout),
      " drain=", Show(settings.drain_timeout), " idle=", Show(settings.idle_stop),
      " stop=", Spell(settings.stop_grace), flag(settings.strict_cancellation, "strict"),
      flag(settings.watches, "watch"), flag(settings.builds, "build"),
      flag(settings.follows_channel, "channel"), flag(settings.exclusive, "exclusive"),
      flag(settings.stateless, "stateless"), flag(settings.container, "container"),
      flag(!settings.confines, "no-trial"), flag(settings.remote, "url"),
      flag(settings.standby, "standby"), flag(settings.agent_tools, "agent-tools"),
      flag(settings.private_output, "private-output"), flag(settings.remembers, "remember"),
      flag(settings.lazy, "lazy"), flag(settings.runs_on_stop, "on-stop"),
      flag(!settings.restart_on.empty(), "restart-on"),
      flag(settings.max_memory.has_value(), "max-memory"), flag(!settings.notices, "no-notices"));
}

std::string Show(const Event& event) {
  return Match(
      event.what, [](const event::Started&) { return Cat("started"); },
      [](const event::Tick&) { return Cat("tick"); },
      [](const event::ClientLine& client) { return Cat("client: ", Show(client.line)); },
      [](const event::ClientInputEnded&) { return Cat("client's input ended"); },
      [](const event::ClientBackpressure& client) {
        return Cat("client ", client.blocked ? "blocked" : "unblocked");
      },
      [](const event::ShutdownRequested& shutdown) { return Cat("shutdown: ", shutdown.cause); },
      [](const event::WorkerSpawned& news) { return Cat(Label(news.worker), " spawned"); },
      [](const event::SpawnFailed& news) { return Cat(Label(news.worker), " failed to spawn"); },
      [](const event::WorkerLine& news) { return Cat(Label(news.worker), ": ", Show(news.line)); },
      [](const event::WorkerStderr& news) { return Cat(Label(news.worker), " wrote to stderr"); },
      [](const event::WorkerBacklog& news) {
        return Cat(Label(news.worker), " backlog ", news.unwritten.value);
      },
      [](const event::WorkerObserved& news) {
        return Cat(Label(news.worker), news.wrote_file ? " wrote a file," : "", " has unread ",
                   news.unread.value, news.tree_ended ? ", tree ended" : "");
      },
      [](const event::WorkerInputBroken& news) { return Cat(Label(news.worker), " input broken"); },
      [](const event::WorkerOutputEnded& news) { return Cat(Label(news.worker), " output ended"); },
      [](const event::WorkerExited& news) {
        return Cat(Label(news.worker), " exited, code ", news.code, ", signal ", news.signal,
                   news.left_children ? ", left children" : "");
      },
      [](const event::WorkerGone& news) {
        return Cat(Label(news.worker), " gone, unread ",
                   news.unread ? Cat(news.unread->value) : "?");
      },
      [](const event::FileChanged& file) {
        return Cat(file.path, " changed", file.still_open ? ", still open" : "");
      },
      [](const event::BuildFinished& build) {
        return Cat("build: ", build.failure.value_or("ok"));
      },
      [](const event::RequestFailed& news) {
        return Cat(Label(news.worker), " failed ", news.id, ", fate ", static_cast<int>(news.fate),
                   news.ends_session ? ", with its session" : "");
      },
      [](const event::SessionResumed&) { return Cat("session resumed"); },
      [](const event::SignedIn&) { return Cat("signed in"); },
      [](const event::UpgradeRequested&) { return Cat("upgrade requested"); },
      [](const event::UpgradeFailed&) { return Cat("upgrade failed"); },
      [](const event::HandedOver&) { return Cat("handed over"); },
      [](const event::ParentEnded&) { return Cat("parent ended"); },
      [](const event::TurnGranted&) { return Cat("turn granted"); },
      [](const event::RivalWrote&) { return Cat("a rival wrote"); },
      [](const event::DiskWritesCounted& news) {
        return Cat(Label(news.worker), " has written ", Spell(news.written));
      },
      [](const event::WorkerMeasured& news) {
        return Cat(Label(news.worker), " uses ", Spell(news.memory));
      },
      [](const event::OnStopFinished& news) {
        return Cat("on-stop of ", Label(news.worker), " finished");
      },
      [](const event::ChannelChanged&) { return Cat("channel changed"); },
      [](const event::ChannelRead& read) {
        const auto* release = std::get_if<Release>(&read.release);
        return Cat("channel read: ", release != nullptr ? release->generation : "refused");
      },
      [](const event::SnapshotLoaded& loaded) {
        return Cat("snapshot, ", Spell(loaded.age), " old: ", Show(loaded.line));
      },
      [](const event::RolloverRequested& request) {
        return Cat("ticket ", NumberOf(request.ticket), request.force ? " forces" : " asks for",
                   " a rollover");
      });
}

std::string Show(const Action& action) {
  return Match(
      action, [](const action::SendToClient& send) { return Cat("to client: ", Show(send.line)); },
      [](const action::SendToWorker& send) {
        return Cat("to ", Label(send.worker), ": ", Show(send.line));
      },
      [](const action::StartWorker& start) { return Cat("start ", Label(start.worker)); },
      [](const action::CloseWorkerInput& close) { return Cat("close ", Label(close.worker)); },
      [](const action::SignalWorker& signal) {
        return Cat("signal ", static_cast<int>(signal.signal), " to ", Label(signal.worker));
      },
      [](const action::AbandonWorker& abandon) { return Cat("abandon ", Label(abandon.worker)); },
      [](const action::PauseWorker& pause) {
        return Cat(pause.paused ? "pause " : "resume ", Label(pause.worker));
      },
      [](const action::ObserveWorker& observe) {
        return Cat(observe.observed ? "observe " : "stop observing ", Label(observe.worker));
      },
      [](const action::RelayOutput& relay) { return Cat("relay output of ", Label(relay.worker)); },
      [](const action::Log& log) {
        return Cat("log ", NameOf(log.occurrence), ": ", Printable(log.message));
      },
      [](const action::CountDiskWrites& count) {
        return Cat("count the writes of ", Label(count.worker));
      },
      [](const action::WantTurn& turn) {
        return Cat(turn.wanted ? "ask for a turn" : "end the turn");
      },
      [](const action::MeasureWorker& measure) { return Cat("measure ", Label(measure.worker)); },
      [](const action::RunOnStop& run) { return Cat("run on-stop of ", Label(run.worker)); },
      [](const action::KillOnStop& kill) { return Cat("kill on-stop of ", Label(kill.worker)); },
      [](const action::RunBuild&) { return Cat("run the build"); },
      [](const action::ReadChannel&) { return Cat("read the channel"); },
      [](const action::SignalBuild& signal) {
        return Cat("signal ", static_cast<int>(signal.signal), " to the build");
      },
      [](const action::LoadSnapshot&) { return Cat("load the snapshot"); },
      [](const action::SaveSnapshot& save) { return Cat("save the snapshot: ", Show(save.line)); },
      [](const action::RolloverOutcome& outcome) {
        return Cat("outcome of ticket ", NumberOf(outcome.ticket), ": ", Printable(outcome.detail));
      },
      [](const action::Exit& exit) { return Cat("exit ", exit.status); });
}

// Returns a sentence that says where the trace is.
std::string SaveTrace(uint64_t seed, const Settings& settings, std::span<const Event> events) {
  // Bazel keeps only what a test writes to this folder.
  const char* const test_outputs = std::getenv("TEST_UNDECLARED_OUTPUTS_DIR");
  const std::string path =
      Cat(test_outputs != nullptr ? test_outputs : "/tmp", "/seed-", seed, "-", getpid(), ".trace");
  const absl::Status written = WriteTrace(path, settings, events);
  if (!written.ok()) return Cat("No trace was written: ", std::string(written.message()), "\n");
  return Cat("The shrunk trace is ", path,
             test_outputs != nullptr
                 ? " (afterwards, in this test's test.outputs under bazel-testlogs)"
                 : "",
             "\n");
}

}  // namespace

std::string Transcript(const Settings& settings, std::span<const Event> events, size_t steps) {
  std::string text = Cat(Show(settings), "\n");
  State state(settings);
  for (size_t at = 0; at < events.size(); ++at) {
    const bool shown = events.size() - at <= steps;
    if (shown) {
      text += Cat("#", at, " ", events[at].at.time_since_epoch().count(), "us ", Show(events[at]),
                  "\n");
    }
    try {
      Transition transition = CheckedStep(std::move(state), events[at]);
      state = std::move(transition.state);
      if (!shown) continue;
      for (const Action& action : transition.actions) text += Cat("    ", Show(action), "\n");
    } catch (const std::logic_error& error) {
      return Cat(text, "    threw ", error.what(), "\n");
    }
  }
  return text;
}

std::string DescribeFailure(uint64_t seed, const Run& run) {
  const std::vector<Event> shrunk = Shrink(run.settings, run.events, run.violation->law);
  return Cat("seed ", seed, ": ", Describe(*run.violation), "\nShrunk from ", run.events.size(),
             " steps to ", shrunk.size(), "; see them all with: simulate --seed ", seed,
             " --verbose\n", Transcript(run.settings, shrunk, kStepsShownOnFailure),
             SaveTrace(seed, run.settings, shrunk));
}

}  // namespace understudy::sim
