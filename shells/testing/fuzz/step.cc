// The core keeps the laws, and comes to its exit, whatever the peers do and in whatever order.
//
// The simulator's peers follow the protocol between their faults. These need not, and only the
// shell's contract in core/event.h binds them.
#include <iterator>
#include <random>
#include <stdexcept>
#include <utility>

#include "core/base/text.h"
#include "shells/testing/fuzz/choices.h"
#include "shells/testing/fuzz/messages.h"
#include "shells/testing/fuzz/pretend_shell.h"
#include "shells/testing/fuzz/target.h"
#include "shells/testing/kinds/kinds.h"

namespace understudy::fuzz {
namespace {

constexpr int kMaxMoves = 200;
constexpr int kMaxRoundsToExit = 100;
constexpr std::string_view kSnapshot =
    R"([{"jsonrpc":"2.0","id":"initialize","result":{"protocolVersion":"2025-11-25"}},)"
    R"({"jsonrpc":"2.0","id":"server/discover","result":{"supportedVersions":["2026-07-28"]}},)"
    R"({"jsonrpc":"2.0","id":"tools/list","result":{"tools":[{"name":"remembered"}]}}])";

Settings ChooseSettings(Choices& choices) {
  Settings settings;
  settings.watches = choices.OneIn(2);
  settings.builds = choices.OneIn(4);
  settings.follows_channel = choices.OneIn(4);
  settings.exclusive = choices.OneIn(4);
  settings.stateless = choices.OneIn(3);
  settings.container = choices.OneIn(8);
  settings.confines = !choices.OneIn(8);
  settings.standby = choices.OneIn(4) && !settings.exclusive;
  if (choices.OneIn(4) && !settings.standby) settings.idle_stop = 3s;
  settings.agent_tools = choices.OneIn(2);
  settings.remembers = choices.OneIn(2);
  settings.lazy = choices.OneIn(4);
  settings.runs_on_stop = choices.OneIn(4);
  if (choices.OneIn(4)) settings.restart_on.Add("e");
  if (choices.OneIn(4)) settings.max_memory = Mebibytes(1);
  settings.strict_cancellation = choices.OneIn(8);
  settings.failures.always_errors = choices.OneIn(8);
  settings.max_replays = choices.Among({1, 0, 2});
  if (choices.OneIn(2)) settings.request_timeout = 4s;
  if (choices.OneIn(4)) settings.write_timeout = 2s;
  if (choices.OneIn(4)) settings.max_in_flight = 2;
  if (choices.OneIn(4)) settings.max_queue = 2;
  if (choices.OneIn(8)) settings.max_retained = {500};
  settings.turns = choices.OneIn(2);
  if (!choices.OneIn(4)) return settings;
  settings.remote = true;
  settings.watches = settings.builds = settings.follows_channel = settings.exclusive =
      settings.container = settings.standby = settings.runs_on_stop = false;
  settings.max_memory.reset();
  return settings;
}

class Session {
 public:
  explicit Session(Choices& choices)
      : choices_(choices), shell_(ChooseSettings(choices)), modern_(choices.OneIn(2)) {}

  void Play() {
    shell_.Emit(event::Started{});
    if (!choices_.OneIn(8)) Open();
    for (int moves = 0; moves < kMaxMoves && !choices_.rest().empty(); ++moves) Move();
    Close();
  }

 private:
  using Worker = PretendShell::Worker;

  // Chance alone would seldom get through an opening.
  void Open() {
    Choices sound("");
    Cooperate(sound);
    FromClient(ClientMessage(sound, modern_));
    Cooperate(sound);
    if (!modern_) FromClient(R"({"jsonrpc":"2.0","method":"notifications/initialized"})");
    Cooperate(sound);
  }

  void Close() {
    Choices sound("");
    shell_.Emit(event::ClientBackpressure{false});
    shell_.Emit(event::ClientInputEnded{});
    for (int rounds = 0; rounds < kMaxRoundsToExit && !shell_.exited(); ++rounds) {
      Cooperate(sound);
      shell_.Wait(1h);
    }
    shell_.ExpectRest();
  }

  void Move() {
    shell_.AdvanceLinks();
    const size_t kind = choices_.Below(16);
    if (kind < 4) return Cooperate(choices_);
    if (kind < 9) return FromClient(ClientMessage(choices_, modern_), choices_.OneIn(32));
    if (kind < 11) return shell_.Wait(choices_.Among<Duration>({1ms, 100ms, 3s, 1h}));
    if (kind < 12) return MoveSurroundings();
    if (shell_.workers.empty()) return;
    const auto place = static_cast<ptrdiff_t>(choices_.Below(shell_.workers.size()));
    MoveWorker(std::next(shell_.workers.begin(), place)->first);
  }

  // Everything that the core is waiting for happens.
  void Cooperate(Choices& choices) {
    if (std::exchange(shell_.building, false)) {
      shell_.Emit(choices.OneIn(4) ? event::BuildFinished{"exit status 1", "error\n"}
                                   : event::BuildFinished{});
    }
    if (std::exchange(shell_.loading_snapshot, false)) {
      shell_.Emit(event::SnapshotLoaded{
          shell_.LineFrom(Decoder::Source::kWorker, choices.Among({kSnapshot, std::string_view()}),
                          /*oversize=*/false)});
    }
    for (const WorkerId id : std::exchange(shell_.measured, {}))
      shell_.Emit(event::WorkerMeasured{id, Mebibytes(choices.Below(3))});
    for (const WorkerId id : std::exchange(shell_.counted, {}))
      shell_.Emit(event::DiskWritesCounted{id, Kibibytes(choices.Below(2))});
    if (std::exchange(shell_.wants_turn, false)) {
      if (choices.OneIn(4)) shell_.Emit(event::RivalWrote{/*is_news=*/true});
      shell_.Emit(event::TurnGranted{});
    }
    for (const WorkerId id : std::exchange(shell_.running_on_stop, {}))
      shell_.Emit(event::OnStopFinished{id, std::nullopt});
    if (std::exchange(shell_.reading_channel, false)) {
      Release release;
      release.generation = Cat("g", choices.Below(3));
      release.server = choices.OneIn(8) ? "other" : "server";
      shell_.Emit(choices.OneIn(8) ? event::ChannelRead{"refused"} : event::ChannelRead{release});
    }
    for (const Frame& callback : std::exchange(shell_.callbacks, {})) {
      FromClient(ClientAnswerTo(callback, choices));
    }
    shell_.AdvanceLinks();
    std::vector<WorkerId> ids;
    for (const auto& [id, worker] : shell_.workers) ids.push_back(id);
    for (const WorkerId id : ids) {
      if (!shell_.workers.contains(id)) continue;
      Worker& worker = shell_.workers.at(id);
      if (worker.link) {
        for (const auto& [exchange, request] : std::map(worker.requests))
          Serve(id, exchange, request, choices);
        continue;
      }
      if (!std::exchange(worker.spawned, true)) shell_.Emit(event::WorkerSpawned{id, 100});
      if (worker.killed) {
        EndWorker(id, choices);
        continue;
      }
      for (size_t left = worker.unanswered.size(); left > 0; --left) Answer(id, 0, choices);
    }
  }

  void MoveSurroundings() {
    switch (choices_.Below(8)) {
      case 0:
      case 1:
        return shell_.Emit(event::FileChanged{Cat("src/", choices_.Below(2)), choices_.OneIn(8)});
      case 2:
        if (choices_.OneIn(8)) return shell_.Emit(event::ParentEnded{});
        if (choices_.OneIn(8)) return shell_.Emit(event::SessionResumed{});
        if (choices_.OneIn(4)) return shell_.Emit(event::SignedIn{});
        if (choices_.OneIn(4)) return shell_.Emit(event::UpgradeRequested{});
        if (choices_.OneIn(8)) return shell_.Emit(event::UpgradeFailed{"no"});
        if (choices_.OneIn(2)) return shell_.Emit(event::HandedOver{"9"});
        return shell_.Emit(event::ChannelChanged{});
      case 3:
        return shell_.Emit(event::ClientBackpressure{choices_.OneIn(2)});
      case 4:
        if (choices_.OneIn(8))
          return shell_.Emit(event::ShutdownRequested{"SIGTERM", Signal::kTerminate});
        if (choices_.OneIn(4) && !std::exchange(input_ended_, true)) {
          shell_.Emit(event::ClientInputEnded{});
        }
        return;
      default:
        return shell_.Emit(event::RolloverRequested{Increment(last_ticket_), choices_.OneIn(4)});
    }
  }

  void Serve(WorkerId id, ExchangeId exchange, const link::Request& request, Choices& choices) {
    const Line line = shell_.LineFrom(Decoder::Source::kWorker, request.body.view(), false);
    const auto* message = std::get_if<Frame>(&line.content);
    if (request.method == "GET") return shell_.TellLink(id, exchange, link::Refused{405});
    shell_.TellLink(id, exchange, link::Opened{choices.OneIn(2), choices.OneIn(4) ? "" : "s"});
    if (message != nullptr && (*message)->kind == FrameKind::kRequest) {
      const std::string answer = WorkerAnswerTo(*message, choices);
      shell_.TellLink(
          id, exchange,
          link::Received{shell_.LineFrom(Decoder::Source::kWorker, answer, choices.OneIn(32))});
      if ((*message)->method == Method::kListen) return;
    }
    shell_.TellLink(id, exchange, link::Ended{});
  }

  decltype(link::Input::what) ChooseHttpNews() {
    switch (choices_.Below(4)) {
      case 0:
        return link::Opened{choices_.OneIn(2), choices_.Among({"s", ""})};
      case 1: {
        const std::string text = WorkerMessage(choices_, modern_);
        return link::Received{shell_.LineFrom(Decoder::Source::kWorker, text, choices_.OneIn(32))};
      }
      case 2:
        return link::Ended{static_cast<link::Ended::How>(1 + choices_.Below(4)),
                           "failed",
                           {},
                           choices_.Among<std::optional<std::string>>({std::nullopt, "1", "2"}),
                           choices_.Among<Timeout>({std::nullopt, 1s})};
      default:
        return link::Refused{
            .status = choices_.Among({404, 307, 400, 401, 408, 409, 429, 503}),
            .body = choices_.Among(
                {"", "Session not found",
                 R"({"jsonrpc":"2.0","id":1,"error":{"code":1,"message":"session"}})"}),
            .retry_after = choices_.Among<Duration>({0s, 1s, 1h}),
            .has_challenge = choices_.OneIn(2),
            .can_renew = choices_.OneIn(2),
            .redirection = link::Redirection{choices_.Among({"", "abroad"})},
            .sign_in = choices_.Among({"", "", "sign in"})};
    }
  }

  void MoveWorker(WorkerId id) {
    Worker& worker = shell_.workers.at(id);
    if (worker.link) {
      if (worker.requests.empty()) return;
      const auto place = static_cast<ptrdiff_t>(choices_.Below(worker.requests.size()));
      const ExchangeId exchange = std::next(worker.requests.begin(), place)->first;
      return shell_.TellLink(id, exchange, ChooseHttpNews());
    }
    if (!std::exchange(worker.spawned, true)) {
      if (!choices_.OneIn(4)) return shell_.Emit(event::WorkerSpawned{id, 100});
      shell_.workers.erase(id);
      return shell_.Emit(event::SpawnFailed{id, "no such file"});
    }
    switch (choices_.Below(12)) {
      case 0:
      case 1:
        if (std::exchange(worker.exited, true)) return;
        return shell_.Emit(event::WorkerExited{id, choices_.Among({1, 0}), 0, choices_.OneIn(4)});
      case 2:
        if (!std::exchange(worker.output_ended, true)) shell_.Emit(event::WorkerOutputEnded{id});
        return;
      case 3:
        if (choices_.OneIn(2)) return shell_.Emit(event::WorkerInputBroken{id});
        return shell_.Emit(event::WorkerStderr{id, SharedText("log\n")});
      case 4:
        if (choices_.OneIn(2))
          return shell_.Emit(event::WorkerObserved{id, choices_.OneIn(2),
                                                   ChooseUnread(worker, choices_),
                                                   worker.exited && choices_.OneIn(2)});
        return shell_.Emit(event::WorkerBacklog{id, ChooseUnread(worker, choices_)});
      case 5:
      case 6:
      case 7:
        return FromWorker(id, WorkerMessage(choices_, modern_), choices_.OneIn(32));
      default:
        if (worker.unanswered.empty()) return;
        return Answer(id, choices_.Below(worker.unanswered.size()), choices_);
    }
  }

  void Answer(WorkerId id, size_t place, Choices& choices) {
    Worker& worker = shell_.workers.at(id);
    const PretendShell::Request request = worker.unanswered[place];
    // One that stays is answered twice, or is a listen that is acknowledged and then ended.
    if (!choices.OneIn(16)) {
      worker.unanswered.erase(worker.unanswered.begin() + static_cast<ptrdiff_t>(place));
    }
    worker.read = std::max(worker.read, request.end);
    const std::string_view glued = choices.OneIn(16) ? "Loading..." : "";
    const std::string line = Cat(glued, WorkerAnswerTo(request.frame, choices));
    FromWorker(id, line, choices.OneIn(32));
  }

  void EndWorker(WorkerId id, Choices& choices) {
    Worker& worker = shell_.workers.at(id);
    if (!std::exchange(worker.exited, true)) shell_.Emit(event::WorkerExited{id, 0, 9});
    if (!std::exchange(worker.output_ended, true)) shell_.Emit(event::WorkerOutputEnded{id});
    std::optional<ByteCount> unread;
    if (!choices.OneIn(8)) unread = ChooseUnread(worker, choices);
    shell_.workers.erase(id);
    shell_.Emit(event::WorkerGone{id, unread});
  }

  static ByteCount ChooseUnread(const Worker& worker, Choices& choices) {
    const uint64_t most = (worker.sent - worker.read).value;
    return {choices.Among<uint64_t>({0, most, most / 2})};
  }

  void FromClient(std::string_view text, bool oversize = false) {
    if (input_ended_) return;
    shell_.Emit(event::ClientLine{shell_.LineFrom(Decoder::Source::kClient, text, oversize)});
  }

  void FromWorker(WorkerId id, std::string_view text, bool oversize) {
    if (shell_.workers.at(id).output_ended) return;
    shell_.Emit(event::WorkerLine{id, shell_.LineFrom(Decoder::Source::kWorker, text, oversize)});
  }

  Choices& choices_;
  PretendShell shell_;
  bool modern_;
  bool input_ended_ = false;
  Ticket last_ticket_{};
};

}  // namespace

// Any bytes make a session, so arbitrary ones will do.
std::vector<std::string> Seeds() {
  std::mt19937 engine;
  std::vector<std::string> seeds(200, std::string(400, '\0'));
  for (std::string& seed : seeds) {
    for (char& byte : seed) byte = static_cast<char>(engine());
    Exercise(seed);
  }
  if (const std::string missing = kinds::NeverSeen("shells/testing/fuzz/step.cc"); !missing.empty())
    throw std::logic_error(missing);
  return seeds;
}

void Exercise(std::string_view input) {
  Choices choices(input);
  Session(choices).Play();
}

}  // namespace understudy::fuzz
