#include "shells/cli/server_options.h"

#include <cstdlib>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/config/command_line.h"
#include "shells/config/fields.h"
#include "shells/config/profile.h"
#include "shells/config/settings.h"
#include "shells/platform/files.h"
#include "shells/platform/landlock.h"
#include "shells/platform/process_table.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

constexpr size_t kLargestConfigFile = size_t{1024} * 1024;

absl::Status Within(std::string_view place, const absl::Status& status) {
  if (status.ok()) return status;
  return absl::InvalidArgumentError(Cat(place, ": ", std::string(status.message())));
}

std::optional<std::string> Variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? std::nullopt : std::optional<std::string>(value);
}

absl::Status ReadConfig(const Arguments& arguments, std::optional<std::string>& text,
                        v1::Config& config) {
  const std::string path = arguments.Value("config");
  if (arguments.Has("config") && !text) {
    absl::StatusOr<std::string> read = ReadSmallFile(path, kLargestConfigFile);
    if (!read.ok()) return Within("--config", read.status());
    text = *std::move(read);
  }
  absl::Status status = text ? Within(path, ReadConfigText(*text, config)) : absl::OkStatus();
  for (const auto& [name, values] : arguments.options) {
    if (!IsAmong(name, {"config", "json", "all", "wrapped-from"}))
      status.Update(Within(Cat("--", name), SetField(config, name, values)));
  }
  if (!arguments.rest.empty())
    config.mutable_command()->Assign(arguments.rest.begin(), arguments.rest.end());
  if (status.ok()) status = ApplyProfile(Variable, config);
  return status;
}

absl::StatusOr<std::optional<Endpoint>> ReadEndpoint(const v1::Config& config) {
  if (!config.has_url()) {
    if (config.header().empty() && !config.has_header_command()) return std::nullopt;
    return absl::InvalidArgumentError("--header and --header-command need --url");
  }
  if (!config.command().empty())
    return absl::InvalidArgumentError("give --url or a command, not both");
  for (const char* option :
       {"watch", "ignore", "build", "debounce", "poll", "agent-tools", "channel", "exclusive",
        "standby", "share", "kill-tree", "on-stop", "max-memory", "stop-grace", "write-timeout",
        "worker-stderr", "profile"}) {
    if (HasField(config, option))
      return absl::InvalidArgumentError(Cat(
          "--", option, " needs a server that understudy starts, which --url does not; drop it"));
  }
  return Endpoint::From(config.url(), {config.header().begin(), config.header().end()},
                        config.header_command());
}

}  // namespace

std::vector<Option> ServerOptions() {
  constexpr std::string_view kDeveloping = "Developing a server";
  constexpr std::string_view kDescribing = "Saying what a server does";
  constexpr std::string_view kRunning = "Running somebody else's server";
  constexpr std::string_view kRemote = "Reaching a remote server";
  constexpr std::string_view kOperating = "Operating";
  return {
      {"name", "NAME", "Shown in logs and ps (default: from the command)"},
      {"config", "FILE", "The same settings as JSON; options win"},
      {"watch", "PATH", "Roll over to new code when this changes; repeatable", kDeveloping},
      {"ignore", "GLOB", "Do not watch these files; repeatable", kDeveloping},
      {"build", "CMD", "Run this before the first start and each rollover", kDeveloping},
      {"agent-tools", "", "Let the model rebuild and inspect its own server", kDeveloping},
      {"replay", "TOOL", "Declare tools safe to repeat; a glob; repeatable", kDescribing},
      {"no-replay", "TOOL", "Never repeat these tools; a glob; repeatable", kDescribing},
      {"journal", "TOOL[=POINTER]", "Repeat this tool's last call in each new worker", kDescribing},
      {"pin", "TOOL", "This tool leaves state that cannot move to a new worker", kDescribing},
      {"no-setup", "TOOL", "These tools set nothing up for later calls; a glob; repeatable",
       kDescribing},
      {"stateless", "", "The server keeps nothing that a restart would lose", kDescribing},
      {"exclusive", "", "Never run two copies: for a server that holds a port or lock",
       kDescribing},
      {"share", "", "Run one copy of the server for all its clients", kRunning},
      {"lazy", "", "Start the server only at its first call", kRunning},
      {"idle-stop", "DURATION", "Stop a worker that has had no call for so long (off)", kRunning},
      {"restart-on", "REGEX", "Restart the server when an error or its stderr matches; repeatable",
       kRunning},
      {"max-memory", "SIZE", "Restart the server when its processes outgrow this (no limit)",
       kRunning},
      {"kill-tree", "", "End even the daemons and background jobs that a worker leaves", kRunning},
      {"on-stop", "CMD", "Run this after each worker has gone", kRunning},
      {"startup-timeout", "DURATION", "For a new worker, and a call that waits for one (30s)",
       kRunning},
      {"url", "URL", "Supervise the server at this URL, in place of a command", kRemote},
      {"header", "'NAME: VALUE'", "Send this header; ${VARIABLE} is expanded; repeatable", kRemote},
      {"header-command", "CMD", "Prints more header lines; run at first, and after a 401", kRemote},
      {"channel", "FILE", "Run the release that this channel names, and follow it", kOperating},
      {"standby", "", "Keep a warm spare, for recovery without a start", kOperating},
      {"record", "FILE", "Record the session as a trace; %p stands for the pid", kOperating},
      {"debounce", "DURATION", "Quiet time before a rollover (50ms)", kRare},
      {"poll", "DURATION", "Look for changes this often, on mounts that give no events", kRare},
      {"max-replays", "N", "How often a safe call is repeated after crashes (1)", kRare},
      {"no-notices", "", "Do not tell the model of restarts and stale code", kRare},
      {"request-timeout", "DURATION", "Fail a call that shows no progress for so long (off)",
       kRare},
      {"cancel-grace", "DURATION", "Time to end a cancelled call, or to answer a ping (10s)",
       kRare},
      {"hang-timeout", "DURATION", "Silence after which a worker may be taken for hung (2m)",
       kRare},
      {"write-timeout", "DURATION", "Restart a server that reads nothing for so long (off)", kRare},
      {"drain-timeout", "DURATION", "Longest hold of calls for a rollover's drain (5s)", kRare},
      {"stop-grace", "DURATION", "Time that a worker has to save and exit (10s)", kRare},
      {"max-in-flight", "N", "Calls in flight before more fail as overloaded (1024)", kRare},
      {"max-queue", "N", "Calls waiting before more fail as overloaded (1024)", kRare},
      {"max-frame", "SIZE", "Largest message (64MiB)", kRare},
      {"max-retained", "SIZE", "All messages kept for queue and replay (256MiB)", kRare},
      {"worker-stderr", "forward|discard", "What becomes of the server's stderr (forward)", kRare},
      {"admin-socket", "PATH", "Where to serve the admin service (one per instance)", kRare},
      {"no-admin", "", "Serve no admin socket", kRare},
      {"no-history", "", "Keep no events or log in the state folder", kRare},
      {"record-limit", "SIZE", "Stop recording at this size (1GiB)", kRare},
      {"wrapped-from", "KEY", "What unwrap puts back for --url; it has no other effect", kRare},
      {"profile", "napseer", "Defaults for a server that was written for Napseer's supervisor",
       kRare},
  };
}

std::string IdentityOfCommand(const v1::Config& config) {
  std::string identity = Quote(config.channel());
  for (const std::string& word : config.command()) identity += Quote(word);
  return identity;
}

absl::StatusOr<ServerSetup> ReadServerSetup(const Arguments& arguments,
                                            std::optional<std::string> config_text) {
  v1::Config config;
  if (absl::Status status = ReadConfig(arguments, config_text, config); !status.ok()) return status;
  const std::vector<std::string> command(config.command().begin(), config.command().end());
  if (!config.has_container() && ContainerRun(command)) config.set_container(true);
  if (config.kill_tree() && !CanMark())
    return absl::FailedPreconditionError(
        "--kill-tree cannot tell a worker's daemons from others here; make ulimit -x or ulimit -m "
        "unlimited");
  if (!Landlock::IsAvailable()) config.set_no_trial(true);
  config.set_remember((!config.has_remember() || config.remember()) && StateFolder("snapshots"));
  if (!config.has_turns()) config.set_turns(true);
  absl::StatusOr<Settings> settings = ToSettings(config);
  if (!settings.ok()) return settings.status();
  absl::StatusOr<std::optional<Endpoint>> endpoint = ReadEndpoint(config);
  if (!endpoint.ok()) return endpoint.status();
  if (*endpoint && config.name().empty()) config.set_name((*endpoint)->url.host);
  // Those who read the configuration later do not know the folder.
  if (const std::string name = InstanceName(config, KeepWorkingFolder());
      name != InstanceName(config))
    config.set_name(name);
  if (config.command().empty() && !settings->follows_channel && !settings->remote) {
    return absl::InvalidArgumentError(
        "no server to run: put its command after --, or give --url or --channel; see understudy "
        "--help");
  }
  std::vector<std::string> additions(config.worker_environment().begin(),
                                     config.worker_environment().end());
  additions.emplace_back(kSupervisedMark);
  Program program{command, ChildEnvironment(additions)};
  std::vector<std::string> words = command;
  words.push_back(config.build());
  words.push_back(config.on_stop());
  Secrets secrets(words, program.environment);
  if (*endpoint) {
    for (const Header& header : (*endpoint)->headers) secrets.Learn(header.value);
  }
  StopPolicy stop_policy{settings->stop_times(), config.kill_tree(), std::nullopt,
                         settings->on_stop_timeout()};
  if (settings->runs_on_stop)
    stop_policy.on_stop = ShellProgram(config.on_stop(), program.environment);
  if (settings->needs_one_writer())
    stop_policy.server =
        Cat(std::hash<std::string>()(Quote(KeepWorkingFolder()) + IdentityOfCommand(config)));
  return ServerSetup{std::move(config),     *std::move(settings),   std::move(program),
                     std::move(secrets),    std::move(stop_policy), *std::move(endpoint),
                     std::move(config_text)};
}

}  // namespace understudy
