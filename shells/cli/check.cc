// `check`: of one command, or of the entries in a client's configuration.
#include <unistd.h>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/channel/channel.h"
#include "shells/channel/publisher.h"
#include "shells/cli/checkup_text.h"
#include "shells/cli/commands.h"
#include "shells/cli/server_options.h"
#include "shells/cli/table.h"
#include "shells/clients/configuration.h"
#include "shells/clients/launch.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

absl::StatusOr<Checkup> CheckSetup(ServerSetup& setup) {
  std::vector<std::vector<std::string>> aliases;
  if (setup.settings.follows_channel) {
    const absl::StatusOr<Release> release = ReadChannel(setup.config.channel());
    if (!release.ok()) return release.status();
    setup.program = ProgramOf(*release, setup.program);
    aliases = ExecutablesOf(setup.config.channel());
  }
  const absl::StatusOr<Reaper> reaper = Reaper::Start(setup.stop_policy);
  if (!reaper.ok()) return reaper.status();
  if (setup.endpoint) return CheckRemoteServer(*setup.endpoint, setup.settings, *reaper);
  return CheckServer(setup.program, setup.config.build(), setup.settings, *reaper, aliases);
}

int CheckOneCommand(const Arguments& arguments) {
  absl::StatusOr<ServerSetup> setup = ReadServerSetup(arguments);
  if (!setup.ok()) return Complain(kExitUsage, setup.status());
  const absl::StatusOr<Checkup> checkup = CheckSetup(*setup);
  if (!checkup.ok()) return Complain(kExitFailed, checkup.status());
  Print(arguments.Has("json") ? CheckupAsJson(*checkup, setup->settings).Build() + "\n"
                              : CheckupAsText(*checkup, setup->settings));
  return checkup->usable() ? kExitDone : kExitFailed;
}

struct EntryReport {
  std::string skipped = {};  // Why, if it was.
  Checkup checkup = {};
  Settings settings = {};
  bool is_locked = false;  // It needs a sign-in, which is its client's to do.
};

EntryReport Unusable(std::string kind, std::string what, std::string remedy) {
  EntryReport report;
  report.checkup.findings.failure = what;
  report.checkup.problems.push_back({std::move(kind), std::move(what), std::move(remedy)});
  return report;
}

// A wrapped entry is checked with its own options, which `given` overrule.
EntryReport CheckLaunch(const ServerLaunch& launch, bool is_wrapped, const Arguments& given) {
  const Surroundings surroundings(launch);
  if (!surroundings.entered())
    return Unusable("entry", Cat("its working folder ", launch.folder, " cannot be entered"),
                    "mend its cwd");
  const std::string& program = launch.command[0];
  if (is_wrapped && program.find('/') != std::string::npos && access(program.c_str(), X_OK) != 0)
    return Unusable("cannot_run", Cat("there is no understudy at ", program),
                    "unwrap it, and wrap it again");

  absl::StatusOr<Arguments> arguments =
      Arguments{.options = {}, .operands = {}, .rest = launch.command};
  if (is_wrapped)
    arguments = Parse(SuperviseCommand(), {launch.command.begin() + 1, launch.command.end()});
  if (arguments.ok()) {
    for (const auto& [name, values] : given.options) arguments->options[name] = values;
  }
  absl::StatusOr<ServerSetup> setup =
      arguments.ok() ? ReadServerSetup(*arguments) : arguments.status();
  absl::StatusOr<Checkup> checkup = setup.ok() ? CheckSetup(*setup) : setup.status();
  if (!checkup.ok())
    return Unusable("entry", std::string(checkup.status().message()), "mend the entry's options");
  return {.checkup = *std::move(checkup), .settings = setup->settings};
}

EntryReport CheckEntry(const Configuration& configuration, const Entry& entry,
                       const Arguments& given) {
  if (entry.is_shadowed) return {"a later key has the same name, and only that one counts"};
  if (entry.remote.url && !WhyNotSpoken(entry).empty()) return {WhyNotSpoken(entry)};
  if (!entry.remote.url && (!entry.obstacle.empty() || entry.Words().empty()))
    return {entry.obstacle.empty() ? std::string(kNoCommand) : entry.obstacle};
  if (!WhyNotRunHere(entry).empty()) return {std::string(WhyNotRunHere(entry))};
  if (entry.disabled && given.operands.size() <= 1) return {"it is disabled"};
  const absl::StatusOr<ServerLaunch> launch = LaunchOf(configuration, entry, OwnVariables());
  if (absl::IsUnavailable(launch.status())) return {std::string(launch.status().message())};
  if (!launch.ok())
    return Unusable("entry", std::string(launch.status().message()), "mend the entry");

  EntryReport report = CheckLaunch(*launch, entry.remote.url || IsWrapped(entry, OwnPath()), given);
  // Its client may well have a login of its own.
  report.is_locked = entry.remote.url && report.checkup.findings.needs_sign_in;
  if (report.is_locked) report.checkup.problems.clear();
  for (const std::string& key : entry.repeated_keys)
    report.checkup.problems.push_back(
        {"repeated_key", Cat("the key ", Quote(key), " is repeated, and only the last counts"),
         "remove or rename the others"});
  for (const std::string& ignored : launch->ignored)
    report.checkup.problems.push_back(
        {"entry", ignored, "have the command do that itself, as `env` or `sh -c` can"});
  for (const std::string& name : launch->unset)
    report.checkup.problems.push_back({"variable",
                                       Cat("it uses the variable ", name, ", which is not set"),
                                       "set it where the client is started, and here"});
  return report;
}

std::vector<Table::Cell> SummaryOf(const Entry& entry, const EntryReport& report) {
  const Checkup& checkup = report.checkup;
  if (!report.skipped.empty()) return {entry.Label(), "skipped", report.skipped};
  if (report.is_locked)
    return {entry.Label(), "reachable", "it needs a sign-in, so its tools were not listed"};
  if (checkup.in_use) return {entry.Label(), "skipped", *checkup.findings.failure};
  if (!checkup.usable())
    return {entry.Label(), {"unusable", Tone::kBad}, *checkup.findings.failure};
  const size_t tools = checkup.findings.tools ? checkup.findings.tools->entries().size() : 0;
  return {entry.Label(),
          {"usable", checkup.problems.empty() ? Tone::kGood : Tone::kBusy},
          Cat(Count(tools, "tool"), ", started in ",
              SpellRoughly(std::chrono::duration<double>(checkup.findings.start_time).count()),
              checkup.problems.empty() ? "" : ", " + Count(checkup.problems.size(), "problem"))};
}

struct Verdict {
  bool all_usable = true;
  bool has_checked_any = false;
};

void CheckConfiguration(const Configuration& configuration, const std::vector<std::string>& names,
                        const Arguments& arguments, Verdict& verdict) {
  std::vector<std::string> servers;
  Table summary;
  for (const Entry& entry : configuration.entries) {
    if (!names.empty() && !IsAmong(entry.name, names)) continue;
    const EntryReport report = CheckEntry(configuration, entry, arguments);
    verdict.all_usable &= (report.checkup.usable() || report.checkup.in_use || report.is_locked);
    verdict.has_checked_any |= (report.skipped.empty() && !report.checkup.in_use);
    summary.Add(SummaryOf(entry, report));
    JsonObject server = report.is_locked ? JsonObject().Text("skipped", "it needs a sign-in")
                        : report.skipped.empty() ? CheckupAsJson(report.checkup, report.settings)
                                                 : JsonObject().Text("skipped", report.skipped);
    servers.push_back(server.Text("name", entry.name).Build());
    if (arguments.Has("json") || !report.skipped.empty()) continue;
    const std::string details = names.size() == 1 && !report.is_locked
                                    ? CheckupAsText(report.checkup, report.settings) + "\n"
                                    : ProblemsAsText(report.checkup);
    if (!details.empty()) Print(Cat(Paint(entry.Label(), Tone::kHeading), "\n", details));
  }
  JsonObject file;
  if (arguments.Has("all")) file.Text("file", configuration.path);
  Print(arguments.Has("json") ? file.Json("servers", JsonArray(servers)).Build() + "\n"
                              : summary.Render());
}

// A project's file may come from anybody, so its commands run only if it is named.
void CheckUsersFiles(const Arguments& arguments, Verdict& verdict) {
  for (const ClientFile& file : FindClientFiles()) {
    if (!file.is_users) continue;
    const absl::StatusOr<Configuration> configuration = ReadConfiguration(file.path);
    if (!configuration.ok()) {
      verdict.all_usable = false;
      Complain(kExitFailed, configuration.status());
    } else if (!configuration->entries.empty()) {
      if (!arguments.Has("json")) Print(Cat("\n", Paint(file.path, Tone::kHeading), "\n"));
      CheckConfiguration(*configuration, {}, arguments, verdict);
    }
  }
}

int CheckFiles(const Arguments& arguments) {
  Arguments with_a_server = arguments;
  with_a_server.rest = {"server"};
  if (const absl::Status options = ReadServerSetup(with_a_server).status(); !options.ok())
    return Complain(kExitUsage, options);
  Verdict verdict;
  if (arguments.Has("all")) {
    CheckUsersFiles(arguments, verdict);
  } else {
    const std::vector<std::string> names(arguments.operands.begin() + 1, arguments.operands.end());
    const absl::StatusOr<Configuration> configuration = ReadConfiguration(arguments.operands[0]);
    if (const absl::Status status =
            configuration.ok() ? CheckNames(*configuration, names) : configuration.status();
        !status.ok())
      return Complain(kExitFailed,
                      Cat(std::string(status.message()),
                          !configuration.ok() ? "; to check a command, put -- before it" : ""));
    CheckConfiguration(*configuration, names, arguments, verdict);
  }
  if (!verdict.has_checked_any)
    return Complain(kExitFailed, "no server was checked: each was skipped, or there is none");
  return verdict.all_usable ? kExitDone : kExitFailed;
}

int RunCheck(const Arguments& arguments) {
  if (arguments.words.empty())
    return ListConfigurations(
        "To check one: understudy check FILE [SERVER...]\n"
        "To check all but the project's: understudy check --all\n");
  const size_t subjects = (arguments.Has("all") ? 1 : 0) + (arguments.operands.empty() ? 0 : 1) +
                          (arguments.has_dashes || arguments.Has("url") ? 1 : 0);
  if (subjects > 1)
    return Complain(kExitUsage, "give only one of a FILE, --all, --url and a command after --");
  return arguments.Has("all") || !arguments.operands.empty() ? CheckFiles(arguments)
                                                             : CheckOneCommand(arguments);
}

}  // namespace

Command CheckCommand() {
  std::vector<Option> options = ServerOptions();
  options.insert(
      options.begin(),
      {{"all", "", "The servers of every user-level configuration; no project's"}, kJsonOption});
  return {.name = "check",
          .usage = "[OPTIONS] [FILE [SERVER...] | --all | --url URL | -- COMMAND [ARG...]]",
          .summary = "Start a server, or a client's servers, and report; calls no tool",
          .options = std::move(options),
          .most_operands = Command::kAnyNumber,
          .takes_rest = true,
          .featured = {"all", "json", "build", "exclusive", "startup-timeout", "url", "header",
                       "channel"},
          .run = RunCheck};
}

}  // namespace understudy
