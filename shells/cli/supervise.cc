#include <csignal>

#include "core/base/text.h"
#include "core/version.h"
#include "shells/admin/admin.h"
#include "shells/channel/publisher.h"
#include "shells/cli/commands.h"
#include "shells/cli/local_ports.h"
#include "shells/cli/server_options.h"
#include "shells/config/command_line.h"
#include "shells/config/settings.h"
#include "shells/history/history_keeper.h"
#include "shells/history/messages.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/supervisor/heap_keeper.h"
#include "shells/supervisor/supervisor.h"
#include "shells/trace/recorder.h"

namespace understudy {
namespace {

// A closed pipe is an error to handle, and no signal that our parent blocked may
// stay unseen.
void TakeChargeOfSignals() {
  signal(SIGPIPE, SIG_IGN);

  sigset_t none;
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
}

void NameAfterRelease(v1::Config& config) {
  if (!config.name().empty() || config.channel().empty()) return;
  if (const absl::StatusOr<Release> release = PeekChannel(config.channel()); release.ok())
    config.set_name(release->server);
}

int Supervise(const Arguments& arguments) {
  if (arguments.Has("version")) {
    Print(Cat("understudy ", kProductVersion, "\n"));
    return kExitDone;
  }
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(arguments);
  if (!setup.ok()) return Complain(kExitUsage, setup.status());
  NameAfterRelease(setup->config);
  const v1::Config& config = setup->config;

  TakeChargeOfSignals();
  KeepWorkingFolder();
  const absl::StatusOr<Reaper> reaper = Reaper::Start(setup->stop_policy);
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
  const auto status = [&, folder = KeepWorkingFolder(),
                       started_at = TimestampOf(std::chrono::system_clock::now())] {
    v1::Status described = supervisor.Status();
    described.set_name(RepairUtf8(name));
    described.set_pid(getpid());
    described.set_working_folder(RepairUtf8(folder));
    *described.mutable_started_at() = started_at;
    return described;
  };
  std::optional<HistoryKeeper> history;
  if (const std::optional<std::string> folder = HistoryFolder(); folder && !config.no_history())
    supervisor.AddObserver(history.emplace(loop, *folder, session_log, status, log));
  std::optional<Admin> admin;
  if (!config.no_admin()) {
    absl::StatusOr<ListeningSocket> socket = config.has_admin_socket()
                                                 ? ListeningSocket::At(config.admin_socket())
                                                 : ListeningSocket::InRuntimeFolder();
    if (socket.ok()) {
      supervisor.AddObserver(
          admin.emplace(loop, *std::move(socket), supervisor, session_log, status));
    } else {
      log.Log("going on without the admin service: " + std::string(socket.status().message()));
    }
  }
  if (const absl::Status watching = ports.WatchForNewCode(); !watching.ok()) {
    log.Log(std::string(watching.message()));
    return kExitFailed;
  }
  const int exit_status = supervisor.Run(ports.ports());
  if (history) history->Finish(exit_status);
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
