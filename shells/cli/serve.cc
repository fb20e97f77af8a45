#include "shells/cli/serve.h"

#include <sys/resource.h>

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "shells/cli/commands.h"
#include "shells/cli/instance.h"
#include "shells/cli/metrics.h"
#include "shells/config/command_line.h"
#include "shells/serve/gateway.h"
#include "shells/trace/recorder.h"

namespace understudy {
namespace {

constexpr std::string_view kServing = "Serving";
constexpr auto kServeOptions = std::to_array<Option>(
    {{"listen", "HOST:PORT", "Where to listen (127.0.0.1:8080)", kServing},
     {"token-file", "FILE", "The bearer token that clients must send (one is made)", kServing},
     {"no-auth", "", "Let anybody in: for use behind a proxy that authenticates", kServing},
     {"allow-host", "NAME", "A name by which clients may reach us; repeatable", kServing},
     {"allow-origin", "ORIGIN", "A web page that may call us; repeatable", kServing},

     {"max-sessions", "N", "The most sessions at a time (64)", kServing},
     {"session-timeout", "DURATION", "End a session that is unused for so long (30m)", kServing},
     {"session-key-file", "FILE", "Sign session ids, so that another replica can take them up",
      kServing}});

absl::Status ReadSessionLimits(const Arguments& arguments, ServePlan& plan) {
  const std::string most = arguments.Value("max-sessions", "64");
  if (*std::from_chars(most.data(), most.data() + most.size(), plan.max_sessions).ptr != '\0' ||
      plan.max_sessions == 0 || plan.max_sessions > 100'000)
    return WrongValue("max-sessions", "a number from 1 to 100000", most);
  const std::string unused = arguments.Value("session-timeout", "30m");
  const std::optional<Duration> timeout = ParseDuration(unused);
  if (!timeout) return WrongValue("session-timeout", "a duration such as 90s or 30m", unused);
  if (*timeout > 0s) plan.session_timeout = timeout;
  return absl::OkStatus();
}

absl::Status ReadNames(const Arguments& arguments, Gate& gate) {
  gate.hosts = arguments.Values("allow-host");
  gate.origins = arguments.Values("allow-origin");
  for (const std::string& host : gate.hosts) {
    if (host.find_first_of("/*,") != std::string::npos)
      return WrongValue("allow-host", "one name, such as mcp.example.com", host);
  }
  for (std::string& origin : gate.origins) {
    if (origin.ends_with('/')) origin.pop_back();
    const size_t scheme = origin.find("://");
    if (scheme == std::string::npos || origin.find_first_of("/*,", scheme + 3) != std::string::npos)
      return WrongValue("allow-origin", "one origin, such as https://app.example.com", origin);
  }
  return absl::OkStatus();
}

// Returns the token's file, if there is one.
absl::StatusOr<std::string> ReadAccess(const Arguments& arguments, ServePlan& plan) {
  if (absl::Status names = ReadNames(arguments, plan.gate); !names.ok()) return names;
  if (arguments.Has("session-key-file")) {
    absl::StatusOr<std::string> key =
        ReadSecretFile("--session-key-file", arguments.Value("session-key-file"));
    if (!key.ok()) return key;
    plan.session_key = *std::move(key);
  }
  if (arguments.Has("no-auth")) {
    if (arguments.Has("token-file"))
      return absl::InvalidArgumentError(
          "--token-file and --no-auth contradict each other; drop one of them");
    return "";
  }
  absl::StatusOr<std::string> path =
      arguments.Has("token-file") ? arguments.Value("token-file") : KeepOwnToken();
  absl::StatusOr<std::string> token = path.ok() ? ReadSecretFile("--token-file", *path) : path;
  if (!token.ok()) return token;
  plan.gate.token = *std::move(token);
  if (plan.gate.token == plan.session_key)
    return absl::InvalidArgumentError(
        "the session key is the token, which clients know; make another");
  return path;
}

absl::StatusOr<ServerSetup> ReadServedSetup(Arguments arguments, const ServePlan& plan) {
  for (const Option& option : kServeOptions) arguments.options.erase(option.name);
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(arguments);
  if (setup.ok() && setup->endpoint)
    return absl::InvalidArgumentError("serve needs a command or --channel, not --url");
  if (setup.ok() && setup->settings.exclusive && !setup->settings.share && plan.max_sessions > 1)
    return absl::InvalidArgumentError(
        "each session has a worker, which --exclusive forbids; add --share, or --max-sessions 1");
  return setup;
}

// Each session has three pipes and some connections.
void RaiseDescriptorLimit() {
  constexpr rlim_t kEnough = 65'536;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kEnough));
  setrlimit(RLIMIT_NOFILE, &limit);
}

int RunServe(const Arguments& arguments) {
  ServePlan plan{};
  if (const absl::Status limits = ReadSessionLimits(arguments, plan); !limits.ok())
    return Complain(kExitUsage, limits);
  absl::StatusOr<ServerSetup> setup = ReadServedSetup(arguments, plan);
  if (!setup.ok()) return Complain(kExitUsage, setup.status());
  // No worker starts before a client is let in, and a replica that can never have one must not look
  // ready.
  if (LacksProgram(*setup))
    return Complain(kExitCannotExecute,
                    Cat("cannot run ", setup->program.command[0],
                        ": there is no such executable file (searched ",
                        SearchedPath(setup->program), "); give its absolute path"));
  RaiseDescriptorLimit();
  const absl::StatusOr<Reaper> reaper = Prepare(*setup);
  if (!reaper.ok()) return Complain(kExitFailed, reaper.status());
  const absl::StatusOr<std::string> token_file = ReadAccess(arguments, plan);
  if (!token_file.ok()) return Complain(kExitUsage, token_file.status());
  absl::StatusOr<Listener> listener = Listener::At(arguments.Value("listen", "127.0.0.1:8080"));
  if (!listener.ok()) return ComplainByKind(listener.status());
  plan.listener = *std::move(listener);
  const std::string greeting = Cat(
      "serving at http://", plan.listener.address, "/mcp, ",
      token_file->empty() ? "to anybody (--no-auth)" : "with the bearer token in " + *token_file);
  return Serve(*setup, std::move(plan), greeting, *reaper);
}

}  // namespace

bool LacksProgram(const ServerSetup& setup) {
  return !setup.settings.develops() && !setup.settings.follows_channel &&
         !setup.config.has_build() && !CanBeFound(setup.program);
}

int Serve(ServerSetup& setup, ServePlan plan, const std::string& greeting, const Reaper& reaper) {
  const v1::Config& config = setup.config;
  TakeChargeOfSignals();
  Loop loop;
  LogSink log(loop, InstanceName(config));
  SessionLog session_log;
  std::optional<RunningInstance> instance;
  plan.build = config.build();
  plan.metrics = [&] {
    Instance own;
    *own.mutable_status() = instance->Status(/*with_vitals=*/false);
    own.set_name(own.status().name());
    own.set_pid(own.status().pid());
    return MetricsOf({own});
  };
  if (config.has_record())
    plan.make_recorder = [&](const Settings& settings) {
      return std::make_unique<Recorder>(config, settings, setup.secrets,
                                        [&log](const std::string& line) { log.Log(line); });
    };

  const SnapshotFiles snapshots = SnapshotFilesOf(setup);
  Gateway gateway(loop, log, session_log,
                  {setup.settings, setup.program, setup.secrets, snapshots, reaper},
                  std::move(plan));
  gateway.SetObserver(instance.emplace(
      loop, log, session_log, config,
      RunningInstance::Subject{[&](bool with_vitals) { return gateway.Status(with_vitals); },
                               [&](event::RolloverRequested request) {
                                 gateway.RequestRollover(request);
                                 return true;
                               },
                               [&] { gateway.RequestUpgrade(); }}));
  const absl::Status watching =
      WatchForNewCode(setup, gateway.code().files(), gateway.code().channel(), log);
  log.Log(watching.ok() ? greeting : std::string(watching.message()));
  if (!watching.ok()) return kExitFailed;
  gateway.Run();
  instance->Finish(kExitDone);
  return kExitDone;
}

Command ServeCommand() {
  std::vector<Option> options = ServerOptions();
  std::erase_if(options, [](const Option& option) {
    return option.name == "url" || option.name.starts_with("header");
  });
  options.insert(options.begin(), kServeOptions.begin(), kServeOptions.end());
  return {
      .name = "serve",
      .usage = "[--listen HOST:PORT] [OPTIONS] -- COMMAND [ARG...]",
      .summary = "Offer a supervised server over HTTP",
      .options = std::move(options),
      .takes_rest = true,
      .featured = {"listen", "token-file", "no-auth", "allow-host", "allow-origin", "max-sessions",
                   "session-timeout", "session-key-file", "share", "stateless", "channel"},
      .run = RunServe};
}

}  // namespace understudy
