
#include "core/base/text.h"
#include "core/version.h"
#include "shells/cli/commands.h"
#include "shells/cli/instance.h"
#include "shells/cli/local_ports.h"
#include "shells/cli/serve.h"
#include "shells/cli/server_options.h"
#include "shells/cli/share.h"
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
  if (arguments.Has("version")) {
    Print(Cat("understudy ", kProductVersion, "\n"));
    return kExitDone;
  }
  const bool is_hub = BecomeHubIfAsked();
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(arguments);
  if (!setup.ok()) return Complain(kExitUsage, setup.status());
  if (is_hub) return RunHub(*setup);
  // A command that is missing fails as it would without --share.
  if (setup->settings.share && !LacksProgram(*setup)) return RunWindow(*setup);
  const v1::Config& config = setup->config;
  const absl::StatusOr<Reaper> reaper = Prepare(*setup);
  if (!reaper.ok()) return Complain(kExitFailed, reaper.status());

  Loop loop;
  const std::string name = InstanceName(config);
  LogSink log(loop, name);
  Supervisor supervisor(loop, log, setup->settings);
  LocalPorts ports(loop, *reaper, supervisor, *setup, log);
  HeapKeeper heap_keeper(loop);
  supervisor.AddObserver(heap_keeper);
  std::optional<Recorder> recorder;
  if (config.has_record()) {
    supervisor.AddObserver(recorder.emplace(config, setup->settings, setup->secrets,
                                            [&log](const std::string& line) { log.Log(line); }));
  }
  SessionLog session_log;
  supervisor.AddObserver(session_log);
  const auto status = [&](bool with_vitals) {
    v1::Status described = supervisor.Status();
    if (with_vitals) supervisor.AddVitals(described);
    return described;
  };
  const auto request_rollover = [&](event::RolloverRequested request) {
    if (supervisor.has_ended()) return false;
    supervisor.Post(request);
    return true;
  };
  RunningInstance instance(loop, log, session_log, config, {status, request_rollover});
  supervisor.AddObserver(instance);

  if (const absl::Status watching = ports.WatchForNewCode(); !watching.ok()) {
    log.Log(std::string(watching.message()));
    return kExitFailed;
  }
  const int exit_status = supervisor.Run(ports.ports());
  instance.Finish(exit_status);
  if (exit_status == kExitCannotExecute && !config.has_channel() &&
      config.command(0).find('/') == std::string::npos) {
    log.Log("searched " + SearchedPath(setup->program));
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
      .run = Supervise};
}

}  // namespace understudy
