#include "shells/testing/scenario/event_parser.h"

#include <map>
#include <vector>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/decoder.h"
#include "shells/config/fields.h"
#include "shells/config/settings.h"
#include "shells/testing/scenario/macros.h"
#include "shells/testing/scenario/shorthand.h"
#include "shells/testing/scenario/standard_server.h"

namespace understudy::scenario {
namespace {

constexpr std::string_view kHandshake =
    "client request 0 initialize $hello\n"
    "worker 1 answers 0\n"
    "client notify initialized\n"
    "worker 1 opens";

constexpr std::string_view kDiscovery =
    "client request 0 server/discover\n"
    "worker 1 answers 0\n"
    "client request 0 tools/list\n"
    "worker 1 answers 0\n"
    "worker 1 opens";

absl::Status NotUnderstood() { return absl::InvalidArgumentError("no such event"); }

// The oldest unanswered request that has `word` as its id or method.
const Inbox::Request* FindRequest(const Inbox& inbox, std::string_view word) {
  for (const Inbox::Request& request : inbox.unanswered) {
    const JsonView frame(request.line.view());
    if (frame["id"].text() == ReadId(word) || frame["method"].Spells(word)) return &request;
  }
  return nullptr;
}

// A frame in shorthand, or a reply to one of the requests in `inbox`.
std::optional<std::string> ReadMessage(const Inbox& inbox, Words words) {
  const bool refuses = words.Take("refuses");
  if (!refuses && !words.Take("answers")) return ReadFrame(words);
  const Inbox::Request* request = FindRequest(inbox, words.Take());
  if (request == nullptr) return std::nullopt;
  const JsonView frame(request->line.view());
  const std::string reply = refuses ? Cat("error ", frame["id"].text(), " code=-32601 message=no")
                                    : StandardAnswer(frame);
  return ReadFrame(Words(Cat(reply, " ", words.TakeRest())));
}

absl::Status ReadUnread(Words words, StagedWorker& worker) {
  if (words.empty()) return absl::OkStatus();
  const auto [name, value] = words.TakeAssignment();
  if (name != "unread" && name != "begun") return NotUnderstood();
  worker.leaves_a_reader = value == "unknown";
  if (worker.leaves_a_reader) return absl::OkStatus();
  const Inbox::Request* request = FindRequest(worker.inbox, value);
  if (request == nullptr) return absl::InvalidArgumentError("the worker has no such request");
  worker.stops_reading_at = request->offset + ByteCount{name == "begun" ? 1U : 0U};
  return absl::OkStatus();
}

std::optional<event::SnapshotLoaded> ReadSnapshot(Words words) {
  Decoder decoder(Decoder::Source::kWorker);
  if (words.Take("is missing")) return event::SnapshotLoaded{};
  const std::optional<Duration> age = ParseDuration(words.Take());
  if (!age || !words.Take("old:")) return std::nullopt;
  std::vector<std::string> answers;
  const std::string rest = words.TakeRest();
  for (const std::string_view answer : Split(rest, ';'))
    answers.push_back(ReadFrame(Words(Trim(answer))).value_or("null"));
  return event::SnapshotLoaded{decoder.Decode(JsonArray(answers)), *age};
}

std::optional<event::RequestFailed> ReadFailure(WorkerId id, Inbox& inbox, Words words) {
  using Fate = event::RequestFailed::Fate;
  const std::map<std::string, std::pair<Fate, std::string>> fates{
      {"unreachable", {Fate::kUnreachable, "could not be reached"}},
      {"forgotten", {Fate::kSessionUnknown, "has forgotten the session"}},
      {"throttled", {Fate::kThrottled, "answered HTTP 429"}},
      {"mismatched", {Fate::kStaleHeaders, "answered HTTP 400"}},
      {"refused", {Fate::kRefused, "answered HTTP 401"}},
      {"cut", {Fate::kCut, "cut its answer short"}}};
  const Inbox::Request* request = FindRequest(inbox, words.Take());
  const auto fate = fates.find(words.Take());
  if (fate == fates.end()) return std::nullopt;
  event::RequestFailed failed{
      .worker = id, .id = {}, .fate = fate->second.first, .why = fate->second.second};
  failed.ends_session = failed.fate == Fate::kSessionUnknown || words.Take("with its session");
  if (words.Take("for")) failed.retry_after = ParseDuration(words.Take()).value_or(0s);
  if (request == nullptr) return failed;
  failed.id = JsonView(request->line.view())["id"].text();
  inbox.unanswered.erase(inbox.unanswered.begin() + (request - inbox.unanswered.data()));
  return failed;
}

Release ReadRelease(Words words) {
  Release release;
  release.generation = words.Take();
  release.server = "server";
  Epochs epochs;
  while (!words.empty()) {
    const auto [name, value] = words.TakeAssignment();
    if (name == "server") release.server = value;
    if (name == "over") release.predecessor = value;
    if (name == "reads") epochs.readable.push_back(ToNumber(value));
    if (name == "writes") epochs.writable = ToNumber(value);
  }
  if (!epochs.readable.empty()) release.epochs = epochs;
  return release;
}

}  // namespace

absl::Status EventParser::Play(std::string_view line) {
  const std::string expanded = ExpandMacros(std::string(line));
  Words words(expanded);
  if (words.Take("settings")) return Configure(words);
  if (words.Take("given")) return Given(words);
  if (words.Take("client")) return Client(words);
  if (words.Take("worker")) return Worker(words);
  return World(words);
}

Stage& EventParser::stage() { return stage_ ? *stage_ : stage_.emplace(settings_, has_links_); }

absl::Status EventParser::Configure(Words words) {
  if (stage_) return absl::InvalidArgumentError("settings come before all events");
  std::map<std::string, std::vector<std::string>> fields;
  while (!words.empty()) {
    const auto [name, value] = words.TakeAssignment();
    if (name == "declared") {
      declared_ = true;
    } else if (name == "http") {
      has_links_ = true;
      fields["url"] = {"u"};
    } else if (name == "setters") {
      setters_ = true;
    } else {
      fields[name].push_back(value.empty() ? "true" : value);
    }
  }
  absl::Status status;
  for (const auto& [name, values] : fields) status.Update(SetField(config_, name, values));
  const absl::StatusOr<Settings> settings = ToSettings(config_);
  if (!settings.ok()) return settings.status();
  settings_ = *settings;
  return status;
}

absl::Status EventParser::Given(Words words) {
  absl::Status status;
  const std::string situation = Words(words).Take();
  if (situation == "started" || situation == "serving" || situation == "modern") {
    words.Take();
    modern_ = situation == "modern";
    std::string opening = "start\n";
    if (settings_.builds) opening += "build succeeds\n";
    if (settings_.follows_channel) opening += Cat("channel names a ", words.TakeRest(), "\n");
    if (situation != "started") opening += modern_ ? kDiscovery : kHandshake;
    for (const std::string_view line : Lines(opening)) status.Update(Play(line));
  } else {
    status = Play(words.TakeRest());
  }
  stage().TakeActions();
  return status;
}

absl::Status EventParser::Client(Words words) {
  if (words.Take("input ends")) {
    stage().Play(event::ClientInputEnded{});
  } else if (words.Take("closes its end")) {
    stage().Play(event::ShutdownRequested{"the client has closed our output"});
  } else if (words.Take("blocks")) {
    stage().Play(event::ClientBackpressure{true});
  } else if (words.Take("unblocks")) {
    stage().Play(event::ClientBackpressure{false});
  } else {
    const bool is_request = Words(words).Take("call") || Words(words).Take("request");
    const std::string rest = words.TakeRest();
    const bool lacks_meta = modern_ && is_request && rest.find(" _meta") == std::string::npos;
    const auto bytes = ReadMessage(
        stage().client(), Words(lacks_meta ? ExpandMacros(Cat(rest, " _meta=$meta")) : rest));
    if (!bytes) return NotUnderstood();
    stage().ClientWrites(*bytes);
  }
  return absl::OkStatus();
}

absl::Status EventParser::Worker(Words words) {
  const auto id = static_cast<WorkerId>(ToNumber(words.Take()));
  if (words.Take("is scripted")) {
    stage().worker(id).scripted = true;
    return absl::OkStatus();
  }
  if (!stage().has_started(id)) return absl::InvalidArgumentError("that worker was not started");
  if (words.Take("http")) return stage().PlayHttp(id, words) ? absl::OkStatus() : NotUnderstood();
  if (words.Take("opens")) return Open(id, words);
  const std::optional<std::string> bytes = ReadMessage(stage().worker(id).inbox, words);
  if (!bytes) return WorkerProcess(id, words);
  WorkerWrites(id, *bytes);
  return absl::OkStatus();
}

void EventParser::WorkerWrites(WorkerId id, const std::string& bytes) {
  const std::string listed = setters_ ? WithSetters(bytes) : bytes;
  stage().WorkerWrites(id, declared_ ? WithStatesDeclared(listed) : listed);
}

absl::Status EventParser::WorkerProcess(WorkerId id, Words words) {
  StagedWorker& worker = stage().worker(id);
  absl::Status status;
  if (words.Take("crashes")) {
    status = ReadUnread(words, worker);
    stage().Play(event::WorkerExited{id, /*code=*/1});
  } else if (words.Take("is terminated")) {
    stage().Play(event::WorkerExited{id, /*code=*/0, static_cast<int>(Signal::kTerminate)});
  } else if (words.Take("exits")) {
    const int code = ToNumber(words.Take());
    const bool left_children = words.Take("leaving children");
    status = ReadUnread(words, worker);
    stage().Play(event::WorkerExited{id, code, /*signal=*/0, left_children});
  } else if (words.Take("has no more children")) {
    stage().Play(event::WorkerObserved{.worker = id, .tree_ended = true});
  } else if (words.Take("is gone")) {
    status = ReadUnread(words, worker);
    stage().Play(event::WorkerGone{id, worker.Unread()});
  } else if (words.Take("leaves")) {
    status = ReadUnread(words, worker);
  } else if (words.Take("writes a file")) {
    stage().Play(event::WorkerObserved{id, /*wrote_file=*/true});
  } else if (words.Take("is observed")) {
    status = ReadUnread(words, worker);
    stage().Play(
        event::WorkerObserved{id, /*wrote_file=*/false, worker.Unread().value_or(ByteCount{})});
  } else if (words.Take("uses")) {
    stage().Play(event::WorkerMeasured{id, ParseSize(words.Take()).value_or(ByteCount{})});
  } else if (words.Take("has written")) {
    stage().Play(event::DiskWritesCounted{id, ParseSize(words.Take()).value_or(ByteCount{})});
  } else if (words.Take("spawns")) {
    stage().Play(event::WorkerSpawned{id, /*pid=*/100});
  } else if (words.Take("cannot spawn")) {
    stage().Play(event::SpawnFailed{id, words.TakeRest()});
  } else if (words.Take("closes stdout")) {
    stage().Play(event::WorkerOutputEnded{id});
  } else if (words.Take("closes stdin")) {
    stage().Play(event::WorkerInputBroken{id});
  } else if (words.Take("stderr")) {
    stage().Play(event::WorkerStderr{id, SharedText(words.TakeRest() + "\n")});
  } else if (words.Take("fails")) {
    const std::optional<event::RequestFailed> failed = ReadFailure(id, worker.inbox, words);
    if (!failed) return NotUnderstood();
    stage().Play(*failed);
  } else if (words.Take("backlog")) {
    stage().Play(
        event::WorkerBacklog{id, ByteCount{static_cast<uint64_t>(ToNumber(words.Take()))}});
  } else {
    return absl::InvalidArgumentError("no such event, or no such request to reply to");
  }
  return status;
}

absl::Status EventParser::Open(WorkerId id, Words words) {
  StagedWorker& worker = stage().worker(id);
  const auto next_request = [&] {
    for (const Inbox::Request& request : worker.inbox.unanswered) {
      const JsonView frame(request.line.view());
      if (IsPrivate(frame["id"]) && IsOpeningMethod(frame["method"])) return frame;
    }
    return JsonView();
  };
  if (!next_request()) return absl::InvalidArgumentError("that worker was asked nothing");
  const std::string listing = words.TakeRest();
  absl::Status status;
  worker.opening = true;
  for (JsonView request = next_request(); request && status.ok(); request = next_request()) {
    status = Play(Cat("worker ", NumberOf(id), " answers ", request["id"].text(), " ",
                      MethodNamed(request["method"]) == Method::kToolsList ? listing : ""));
  }
  worker.opening = false;
  return status;
}

absl::Status EventParser::World(Words words) {
  if (words.Take("start")) {
    stage().Play(event::Started{});
  } else if (words.Take("advance")) {
    const std::optional<Duration> duration = ParseDuration(words.Take());
    if (!duration) return NotUnderstood();
    stage().Advance(*duration);
  } else if (words.Take("signal")) {
    const std::string name = words.Take();
    const Signal signal = name == "SIGINT"
                              ? Signal::kInterrupt
                              : (name == "SIGHUP" ? Signal::kHangUp : Signal::kTerminate);
    stage().Play(event::ShutdownRequested{name, signal});
  } else if (words.Take("save")) {
    const std::string path = words.Take();
    stage().Play(event::FileChanged{path, words.Take("still open")});
  } else if (words.Take("build succeeds")) {
    stage().Play(event::BuildFinished{});
  } else if (words.Take("build fails")) {
    stage().Play(event::BuildFinished{"exited with status 2", words.TakeRest()});
  } else if (words.Take("session resumes")) {
    stage().Play(event::SessionResumed{});
  } else if (words.Take("user signs in")) {
    stage().Play(event::SignedIn{});
  } else if (words.Take("upgrade fails")) {
    stage().Play(event::UpgradeFailed{"the new program does not run"});
  } else if (words.Take("upgrade")) {
    stage().Play(event::UpgradeRequested{});
  } else if (words.Take("hand over")) {
    stage().HandOver();
  } else if (words.Take("turn comes")) {
    stage().Play(event::TurnGranted{});
  } else if (words.Take("rival writes")) {
    stage().Play(event::RivalWrote{/*is_news=*/true});
  } else if (words.Take("parent ends")) {
    stage().Play(event::ParentEnded{});
  } else if (words.Take("on-stop")) {
    const auto id = static_cast<WorkerId>(ToNumber(words.Take()));
    stage().Play(event::OnStopFinished{
        id, words.Take("fails") ? std::optional("failed with exit status 1") : std::nullopt});
  } else if (words.Take("channel changes")) {
    stage().Play(event::ChannelChanged{});
  } else if (words.Take("channel names")) {
    stage().Play(event::ChannelRead{ReadRelease(words)});
  } else if (words.Take("channel is refused")) {
    stage().Play(event::ChannelRead{words.TakeRest()});
  } else if (words.Take("snapshot")) {
    const std::optional<event::SnapshotLoaded> loaded = ReadSnapshot(words);
    if (!loaded) return NotUnderstood();
    stage().Play(*loaded);
  } else if (words.Take("rollover")) {
    stage().Play(event::RolloverRequested{Increment(last_ticket_), words.Take("by force")});
  } else {
    return NotUnderstood();
  }
  return absl::OkStatus();
}

}  // namespace understudy::scenario
