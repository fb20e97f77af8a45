// `wrap` and `unwrap`.

#include <algorithm>
#include <cstdio>
#include <filesystem>
#include <functional>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/oauth/web.h"
#include "shells/check/interview.h"
#include "shells/cli/commands.h"
#include "shells/cli/server_options.h"
#include "shells/cli/table.h"
#include "shells/clients/configuration.h"
#include "shells/clients/launch.h"
#include "shells/clients/wrapping.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"
#include "shells/store/state_folder.h"

namespace understudy {
namespace {

constexpr Option kDryRun{"dry-run", "", "Show the difference, and change nothing"};

constexpr Option kAll{"all", "", "Every user-level configuration; no project's"};

constexpr Option kRemote{"remote", "",
                         "Remote servers too; each is asked whether it needs a login"};

using ChangeOf = std::function<Change(const Configuration&, const Entry&)>;

// Returns whether the file was changed.
absl::StatusOr<bool> Edit(const Configuration& old, const std::vector<std::string>& names,
                          bool dry_run, std::string_view done, const ChangeOf& change_of) {
  std::vector<Change> changes;
  std::string report;
  for (const Entry& entry : old.entries) {
    const bool chosen = names.empty() || IsAmong(entry.name, names);
    const Change& change =
        changes.emplace_back(chosen ? change_of(old, entry) : Change{{}, entry.Words(), {}});
    if (!chosen) continue;
    report += change.edits.empty()
                  ? Printable(Cat("skipped ", entry.Label(), ": ", change.skipped_because))
                  : Paint(Cat(dry_run ? "would have " : "", done, " ", entry.Label()), Tone::kGood);
    report += Cat("\n", dry_run ? ShowDifference(entry, change) : "");
  }
  const absl::StatusOr<std::string> text = ApplyChanges(old.text, old.syntax, changes);
  if (!text.ok())
    return absl::FailedPreconditionError(
        Cat(old.path, " is left alone: ", std::string(text.status().message())));
  const bool changes_it = !dry_run && *text != old.text;
  if (const absl::Status replaced =
          changes_it ? ReplaceConfiguration(old, *text) : absl::OkStatus();
      !replaced.ok())
    return replaced;
  Print(report);
  return changes_it;
}

// One file that fails does not keep the others from being edited.
int EditFiles(const Arguments& arguments, std::string_view done, std::string_view afterword,
              const ChangeOf& change_of) {
  const bool all = arguments.Has("all");
  if (all && !arguments.operands.empty())
    return Complain(kExitUsage, "give a FILE or --all, not both");
  if (!all && arguments.operands.empty())
    return ListConfigurations(
        "To change one: understudy wrap FILE [SERVER...], or understudy unwrap FILE\n"
        "To change all but the project's: understudy wrap --all\n");
  std::vector<std::string> paths;
  std::vector<std::string> names;
  if (all) {
    for (ClientFile& file : FindClientFiles()) {
      if (file.is_users) paths.push_back(std::move(file.path));
    }
    if (paths.empty()) Print("Found no client's configuration in your home folder.\n");
  } else {
    paths = {arguments.operands[0]};
    names.assign(arguments.operands.begin() + 1, arguments.operands.end());
  }

  int exit_status = kExitDone;
  bool changed_any = false;
  for (const std::string& path : paths) {
    const absl::StatusOr<Configuration> old = ReadConfiguration(path);
    if (all && old.ok())
      Print(Cat(Paint(path, Tone::kHeading), old->entries.empty() ? " lists no servers\n" : "\n"));
    const absl::Status usable = old.ok() && !all ? CheckNames(*old, names) : old.status();
    const absl::StatusOr<bool> changed =
        usable.ok() ? Edit(*old, names, arguments.Has("dry-run"), done, change_of) : usable;
    if (!changed.ok()) exit_status = Complain(kExitFailed, changed.status());
    changed_any = changed_any || changed.value_or(false);
  }
  if (changed_any)
    Print(
        Cat("Restart the client, or reconnect its servers, for this to take effect.\n", afterword));
  return exit_status;
}

// A wrong option would otherwise show only when the client starts the server, out of sight.
absl::Status CheckOptions(const std::vector<std::string>& options) {
  constexpr std::string_view kOnlyOptions =
      "after --, wrap takes only the options that are to go before each server's own command";
  if (!options.empty() && !options[0].starts_with('-'))
    return absl::InvalidArgumentError(std::string(kOnlyOptions));
  absl::StatusOr<Arguments> parsed = Parse(SuperviseCommand(), options);
  if (!parsed.ok()) return parsed.status();
  if (std::count(options.begin(), options.end(), "--") > 0 || parsed->Has("channel") ||
      parsed->Has("help") || parsed->Has("version")) {
    return absl::InvalidArgumentError(std::string(kOnlyOptions));
  }
  parsed->options.erase("config");  // It may be named by a variable that only the client knows.
  parsed->rest = {"server"};
  return ReadServerSetup(*parsed).status();
}

// Our own path; or, in the cache of npx or its like, which will vanish, that of a copy.
absl::StatusOr<std::string> LastingPath(bool make_it) {
  const std::string own = OwnPath();
  const auto is_in = [&](std::string_view cache) { return own.find(cache) != std::string::npos; };
  if (!is_in("/_npx/") && !is_in("/pnpm/dlx/") && !is_in("/bunx-")) return own;
  const std::optional<std::string> home = OwnHome();
  if (!home)
    return absl::FailedPreconditionError(
        "this understudy is in npx's cache, which will vanish; install it with npm install "
        "--global");
  const std::filesystem::path copy = JoinPath(*home, ".local/share/understudy/understudy");
  if (!make_it) return copy.string();
  // A session may be running the last copy.
  const std::filesystem::path draft = copy.string() + ".new";
  std::filesystem::create_directories(copy.parent_path());
  std::filesystem::copy_file(own, draft, std::filesystem::copy_options::overwrite_existing);
  std::filesystem::rename(draft, copy);
  Print(Printable(Cat("Copied understudy to ", copy.string(), ", since npx's cache will vanish.")) +
        "\n");
  return copy.string();
}

bool HasOwnCredentials(const Entry& entry) {
  return std::ranges::any_of(entry.remote.headers, [](const auto& header) {
    return HasAnyOf(WordsOf(header.first),
                    {"apikey", "auth", "authorization", "cookie", "key", "pat", "secret", "token"});
  });
}

// Its client may have a login, which it would no longer use.
std::string WhyServerRefuses(ServerSetup& setup, bool is_named) {
  const absl::StatusOr<Reaper> reaper = Reaper::Start(setup.stop_policy);
  if (!reaper.ok()) return std::string(reaper.status().message());
  setup.settings.startup_timeout = 10s;
  const Findings findings =
      Interview({}, ChildRole::kWorker, setup.settings, *reaper, &setup.endpoint.value())
          .findings();
  if (findings.needs_sign_in) return findings.remedy + ", and wrap it again";
  return !findings.failure || is_named ? "" : *findings.failure + "; name it to wrap it anyway";
}

std::string WhyUrlCannotReach(const Arguments& given, const Configuration& configuration,
                              const Entry& entry) {
  const bool asks = given.Has("remote") && !HasOwnCredentials(entry);
  const bool is_named = given.operands.size() > 1;
  const std::string& url = entry.remote.url.value().value;
  if (!is_named && url.find_first_of("?@") != std::string::npos)
    return "its URL may hold a key, and every user can read a command line; name it to wrap it "
           "anyway";
  absl::StatusOr<ServerLaunch> launch = LaunchOf(configuration, entry, OwnVariables());
  // Then some value is known only where the client runs, and the URL's own words must do.
  if (!launch.ok() || !launch->unset.empty()) {
    const std::optional<oauth::Address> fixed = oauth::Address::Parse(url);
    if (fixed && !oauth::MayLeadTo(*fixed, *fixed) && !entry.remote.headers.empty())
      return "it is remote, and its headers would go unencrypted";
    if (!url.starts_with("https://") && !is_named)
      return "it is remote, and without its variables nothing shows that --url would take it";
    return asks && !is_named
               ? "its server cannot be asked without its variables; name it to wrap it anyway"
               : "";
  }
  const Surroundings surroundings(*launch);
  launch->command.insert(launch->command.end(), given.rest.begin(), given.rest.end());
  const absl::StatusOr<Arguments> arguments =
      Parse(SuperviseCommand(), {launch->command.begin() + 1, launch->command.end()});
  absl::StatusOr<ServerSetup> setup =
      arguments.ok() ? ReadServerSetup(*arguments) : arguments.status();
  if (!setup.ok())
    return Cat("it is remote, and understudy would refuse it: ",
               std::string(setup.status().message()));
  return asks ? WhyServerRefuses(*setup, is_named) : "";
}

int RunWrap(const Arguments& arguments) {
  if (const absl::Status options = CheckOptions(arguments.rest); !options.ok())
    return Complain(kExitUsage, options);
  if (arguments.operands.empty() && !arguments.Has("all") && !arguments.rest.empty())
    return Complain(kExitUsage,
                    "wrap needs a FILE before --, or --all; `understudy wrap` lists them");
  const bool edits =
      !arguments.Has("dry-run") && (arguments.Has("all") || !arguments.operands.empty());
  const absl::StatusOr<std::string> program = LastingPath(/*make_it=*/edits);
  if (!program.ok()) return Complain(kExitFailed, program.status());
  Wrapper wrapper{*program, arguments.has_dashes ? std::optional(arguments.rest) : std::nullopt,
                  arguments.Has("remote")};
  if (IsNamedYaml(arguments.FirstOperand())) {
    Complain(
        kExitFailed,
        Cat(arguments.operands[0],
            " is YAML, which wrap does not edit. In each server's entry, paste these lines in "
            "place of its "
            "command (Goose: cmd) and args, and fill in its own name, command and arguments:"));
    std::fputs(YamlToPaste(wrapper).c_str(), stderr);
    return kExitFailed;
  }
  return EditFiles(
      arguments, "wrapped",
      Cat("If your organisation allows only listed commands, it must list the new one.\n",
          IsAmong("--lazy", arguments.rest) ? ""
                                            : "To save memory, wrap again with `-- --lazy`: each "
                                              "server then starts at its first call.\n"),
      [&](const Configuration& configuration, const Entry& entry) {
        wrapper.why_unusable =
            std::bind_front(WhyUrlCannotReach, std::cref(arguments), std::cref(configuration));
        return Wrap(configuration.text, entry, wrapper);
      });
}

int RunUnwrap(const Arguments& arguments) {
  return EditFiles(arguments, "unwrapped", "",
                   [program = OwnPath()](const Configuration& configuration, const Entry& entry) {
                     return Unwrap(configuration.text, entry, program);
                   });
}

}  // namespace

int ListConfigurations(std::string_view advice) {
  const std::vector<ClientFile> files = FindClientFiles();
  Table table({"FILE", "CLIENT", "WRAPPED", "NOT WRAPPED"});
  for (const ClientFile& file : files) {
    const absl::StatusOr<Configuration> read = ReadConfiguration(file.path);
    if (!read.ok()) {
      table.Add({file.path,
                 std::string(file.client),
                 "",
                 {std::string(read.status().message()), Tone::kBad}});
      continue;
    }
    std::vector<std::string> wrapped;
    std::vector<std::string> others;
    for (const Entry& entry : read->entries) {
      if (entry.obstacle.empty())
        (IsWrapped(entry, OwnPath()) ? wrapped : others).push_back(entry.name);
    }
    table.Add({file.path, std::string(file.client), absl::StrJoin(wrapped, ", "),
               absl::StrJoin(others, ", ")});
  }
  Print(files.empty() ? "Found no client's configuration, here or in your home folder.\n"
                      : Cat(table.Render(), "\n", advice));
  return kExitDone;
}

Command WrapCommand() {
  return {.name = "wrap",
          .usage = "[FILE [SERVER...] | --all] [--remote] [--dry-run] [-- OPTIONS]",
          .summary = "Supervise the servers in a client's configuration",
          .options = {kAll, kRemote, kDryRun},
          .most_operands = Command::kAnyNumber,
          .takes_rest = true,
          .run = RunWrap};
}

Command UnwrapCommand() {
  return {.name = "unwrap",
          .usage = "[FILE [SERVER...] | --all] [--dry-run]",
          .summary = "Put a client's configuration back as it was",
          .options = {kAll, kDryRun},
          .most_operands = Command::kAnyNumber,
          .run = RunUnwrap};
}

}  // namespace understudy
