// Supervising: one session, on our stdin and stdout.

#include <functional>
#include <optional>

#include "core/base/text.h"
#include "shells/channel/follower.h"
#include "shells/cli/commands.h"
#include "shells/cli/instance.h"
#include "shells/cli/server_options.h"
#include "shells/cli/share.h"
#include "shells/cli/succession.h"
#include "shells/config/command_line.h"
#include "shells/process/fleet.h"
#include "shells/remote/remote_server.h"
#include "shells/share/hub_place.h"
#include "shells/share/turn_file.h"
#include "shells/stdio/client_pipes.h"
#include "shells/store/snapshot_keeper.h"
#include "shells/supervisor/heap_keeper.h"
#include "shells/supervisor/supervisor.h"
#include "shells/trace/recorder.h"
#include "shells/watch/saved_files.h"

namespace understudy {
namespace {

// Not of the folder: a server's file is often the same wherever it runs.
std::string KeyOfCommandLine(const v1::Config& config) {
  return Cat(std::hash<std::string>()(IdentityOfCommand(config)));
}

// Binds a supervisor to our own stdio, to processes or a remote server, and to the places that new
// code comes from.
class LocalPorts {
 public:
  // All that it is given must outlive it.
  LocalPorts(Loop& loop, const Reaper& reaper, Supervisor& supervisor, const ServerSetup& setup,
             LogSink& log)
      : loop_(loop),
        setup_(setup),
        files_(loop, supervisor.sink()),
        fleet_(loop, reaper, setup.program, setup.secrets, setup.settings.max_frame,
               supervisor.sink(),
               {.before_start = [this] { files_.DropStaleBytecode(); },
                .before_output = [this] { files_.Report(); },
                .relay = std::bind_front(&Supervisor::RelayCommandOutput, &supervisor)}),
        snapshots_(loop, SnapshotFilesOf(setup), setup.secrets, log, supervisor.sink(),
                   [this](const auto& then) { remote_ ? remote_->WithHeaders(then) : then({}); }),
        channel_(loop, supervisor.sink()),
        client_(loop, setup.settings, supervisor.sink(), [this] { files_.Report(); }),
        turns_(loop, KeyOfCommandLine(setup.config), supervisor.sink()) {
    if (setup.endpoint)
      remote_.emplace(loop, reaper, *setup.endpoint, setup.settings.max_frame, supervisor.sink(),
                      std::bind_front(&Supervisor::NoteLinkInput, &supervisor));
  }

  SavedFiles& files() { return files_; }
  ChannelFollower& channel() { return channel_; }

  bool IsQuiet() const {
    return client_.IsQuiet() && fleet_.IsQuiet() && (!remote_ || remote_->IsQuiet());
  }

  void Bequeath(v1::HandOver& hand_over) {
    files_.DropStaleBytecode();
    files_.Bequeath(hand_over);
    channel_.Bequeath(hand_over);
    client_.Bequeath(hand_over);
    fleet_.Bequeath(hand_over);
    if (remote_) remote_->Bequeath(hand_over);
  }

  void TakeOver(const v1::HandOver& hand_over, const std::vector<std::string>& release_arguments) {
    client_.TakeOver(loop_, hand_over);
    fleet_.TakeOver(hand_over, release_arguments);
    if (remote_) remote_->TakeOver(hand_over);
  }

  Ports ports() {
    return {client_,
            remote_ ? static_cast<WorkerPort&>(*remote_) : fleet_,
            snapshots_,
            [this] { fleet_.StartBuild(setup_.config.build()); },
            [this](Signal signal) { fleet_.SignalBuild(signal); },
            [this] { channel_.Read(); },
            [this](bool wanted) { turns_.Want(wanted); }};
  }

 private:
  Loop& loop_;
  const ServerSetup& setup_;
  SavedFiles files_;
  Fleet fleet_;
  std::optional<RemoteServer> remote_;
  SnapshotKeeper snapshots_;
  ChannelFollower channel_;
  ClientPipes client_;
  TurnFile turns_;
};

int Supervise(const Arguments& arguments) {
  if (arguments.Has("version")) return VersionCommand().run(arguments);
  const bool is_hub = BecomeHubIfAsked();
  absl::StatusOr<Beginning> beginning = Beginning::Read(arguments);
  if (!beginning.ok()) return Complain(kExitUsage, beginning.status());
  ServerSetup& setup = beginning->setup();
  if (is_hub) return RunHub(setup);
  if (beginning->is_window()) return RunWindow(*beginning);

  const v1::Config& config = setup.config;
  const v1::HandOver* const inherited = beginning->inherited();
  const absl::StatusOr<Reaper> reaper = Prepare(setup);
  if (!reaper.ok()) return Complain(kExitFailed, reaper.status());

  Loop loop(beginning->clock());
  LogSink log(loop, InstanceName(config));
  Supervisor supervisor(loop, log, setup.settings);
  LocalPorts ports(loop, *reaper, supervisor, setup, log);
  if (inherited != nullptr) ports.TakeOver(*inherited, beginning->release_arguments());

  HeapKeeper heap_keeper(loop);
  supervisor.AddObserver(heap_keeper);
  std::optional<Recorder> recorder;
  if (config.has_record()) {
    supervisor.AddObserver(recorder.emplace(
        config, setup.settings, setup.secrets, [&log](const std::string& line) { log.Log(line); },
        inherited));
  }
  SessionLog session_log;
  supervisor.AddObserver(session_log);
  RunningInstance instance(loop, log, session_log, config,
                           RunningInstance::OfSession(supervisor, /*is_window=*/false), inherited);
  supervisor.AddObserver(instance);

  if (const absl::Status watching =
          WatchForNewCode(setup, ports.files(), ports.channel(), log,
                          inherited != nullptr ? *inherited : v1::HandOver());
      !watching.ok()) {
    log.Log(std::string(watching.message()));
    if (inherited == nullptr) return kExitFailed;  // A session is worth more than its watch.
  }
  const int exit_status = beginning->Go(loop, supervisor, ports.ports(),
                                        {[&] { return ports.IsQuiet(); },
                                         [&](v1::HandOver& hand_over) {
                                           ports.Bequeath(hand_over);
                                           instance.Bequeath(hand_over);
                                           if (recorder) recorder->Bequeath(hand_over);
                                         }});
  instance.Finish(exit_status);
  if (exit_status == kExitCannotExecute && !config.has_channel() &&
      config.command(0).find('/') == std::string::npos) {
    log.Log("searched " + SearchedPath(setup.program));
  }
  return exit_status;
}

}  // namespace

Command SuperviseCommand() {
  std::vector<Option> options = ServerOptions();
  options.insert(options.begin(), {"version", "", "Print the version"});
  return {
      .name = "",
      .usage = "[OPTIONS] (-- COMMAND [ARG...] | --url URL)",
      .summary = "Keep an MCP session alive while its stdio server crashes, hangs or is upgraded",
      .options = std::move(options),
      .takes_rest = true,
      .featured = {"name", "watch", "build", "stateless", "share", "lazy", "url", "channel"},
      .run = Supervise};
}

}  // namespace understudy
