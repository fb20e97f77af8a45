
#include "core/base/text.h"
#include "shells/cli/commands.h"
#include "shells/cli/instance.h"
#include "shells/cli/local_ports.h"
#include "shells/cli/serve.h"
#include "shells/cli/server_options.h"
#include "shells/cli/share.h"
#include "shells/cli/succession.h"
#include "shells/config/command_line.h"
#include "shells/config/settings.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/share/hub_place.h"
#include "shells/supervisor/heap_keeper.h"
#include "shells/supervisor/supervisor.h"
#include "shells/trace/recorder.h"

namespace understudy {
namespace {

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
          ports.WatchForNewCode(inherited != nullptr ? *inherited : v1::HandOver());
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
