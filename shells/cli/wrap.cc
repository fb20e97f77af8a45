// `wrap` and `unwrap`.

#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <functional>

#include "core/base/text.h"
#include "shells/cli/commands.h"
#include "shells/cli/parse.h"
#include "shells/cli/server_options.h"
#include "shells/cli/table.h"
#include "shells/clients/locations.h"
#include "shells/clients/wrapping.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr Option kDryRun{"dry-run", "", "Show the difference, and change nothing"};

// Claude Code keeps its history in the same file as its servers.
constexpr size_t kLargestFile = size_t{128} * 1024 * 1024;

struct Configuration {
  std::string real_path;
  Syntax syntax;
  std::string text;
  std::vector<Entry> entries;
};

bool IsNamedToml(const std::filesystem::path& path) {
  return strcasecmp(path.extension().c_str(), ".toml") == 0;
}

absl::StatusOr<Configuration> Read(const std::string& path) {
  const absl::StatusOr<std::string> real_path = ResolveLinks(path);
  if (!real_path.ok()) return real_path.status();
  absl::StatusOr<std::string> text = ReadSmallFile(*real_path, kLargestFile);
  if (!text.ok()) return text.status();
  const Syntax syntax =
      IsNamedToml(path) || IsNamedToml(*real_path) ? Syntax::kToml : Syntax::kJson;
  absl::StatusOr<std::vector<Entry>> entries = FindEntries(*text, syntax);
  if (!entries.ok())
    return absl::InvalidArgumentError(
        Cat(path, " is left alone: ", std::string(entries.status().message())));
  return Configuration{*real_path, syntax, *std::move(text), *std::move(entries)};
}

// By a rename, so that a client never reads half of it.
absl::Status Replace(const Configuration& old, const std::string& text) {
  struct stat metadata {};
  if (stat(old.real_path.c_str(), &metadata) != 0) return FileError("read", old.real_path);
  const std::string temporary = Cat(old.real_path, ".understudy-", getpid());
  const absl::StatusOr<OpenFile> file = OpenFile::Create(temporary, metadata.st_mode & ACCESSPERMS);
  if (!file.ok()) return file.status();
  absl::Status status = file->Write(text);
  if (fchown(file->descriptor(), metadata.st_uid, metadata.st_gid) != 0)
    status.Update(FileError("keep the owner of", old.real_path));
  status.Update(file->Sync());
  if (ReadSmallFile(old.real_path, kLargestFile).value_or("") != old.text) {
    status.Update(
        absl::AbortedError(old.real_path + " was changed meanwhile, and is left alone; try again"));
  }
  if (status.ok() && rename(temporary.c_str(), old.real_path.c_str()) != 0)
    status = FileError("replace", old.real_path);
  if (!status.ok()) unlink(temporary.c_str());
  return status;
}

std::string NamesOf(const std::vector<Entry>& entries,
                    const std::function<bool(const Entry&)>& chosen) {
  std::string names;
  for (const Entry& entry : entries) {
    if (chosen(entry)) names += Cat(names.empty() ? "" : ", ", entry.name);
  }
  return names;
}

int ListConfigurations() {
  const std::vector<ClientFile> files = FindClientFiles();
  Table table({"FILE", "CLIENT", "WRAPPED", "NOT WRAPPED"});
  for (const ClientFile& file : files) {
    const absl::StatusOr<Configuration> read = Read(file.path);
    const auto names = [&](bool wrapped) {
      return NamesOf(read->entries, [&](const Entry& entry) {
        return entry.obstacle.empty() && IsWrapped(entry, OwnPath()) == wrapped;
      });
    };
    table.Add({file.path, std::string(file.client), read.ok() ? names(true) : "",
               read.ok() ? Table::Cell(names(false))
                         : Table::Cell(std::string(read.status().message()), Tone::kBad)});
  }
  Print(files.empty()
            ? "Found no client's configuration, here or in your home folder.\n"
            : table.Render() +
                  "\nTo change one: understudy wrap FILE [SERVER...], or understudy unwrap FILE\n");
  return kExitDone;
}

absl::Status CheckNames(const Configuration& configuration, const std::string& path,
                        const std::vector<std::string>& names) {
  if (configuration.entries.empty()) {
    return absl::NotFoundError(
        Cat(path, " lists no MCP servers; `understudy wrap` shows the files that do"));
  }
  for (const std::string& name : names) {
    if (!NamesOf(configuration.entries, [&](const Entry& entry) {
           return entry.name == name;
         }).empty())
      continue;
    return absl::NotFoundError(
        Cat(path, " has no server '", name,
            "'; it has: ", NamesOf(configuration.entries, [](const Entry&) { return true; })));
  }
  return absl::OkStatus();
}

int Edit(const Arguments& arguments, std::string_view done,
         const std::function<Change(std::string_view, const Entry&)>& change_of) {
  if (arguments.operands.empty()) return ListConfigurations();
  const std::string& path = arguments.operands[0];
  const std::vector<std::string> names(arguments.operands.begin() + 1, arguments.operands.end());
  const absl::StatusOr<Configuration> old = Read(path);
  if (const absl::Status status = old.ok() ? CheckNames(*old, path, names) : old.status();
      !status.ok())
    return Conclude(status);

  const bool dry_run = arguments.Has("dry-run");
  std::vector<Change> changes;
  std::string report;
  for (const Entry& entry : old->entries) {
    const bool chosen = names.empty() || std::count(names.begin(), names.end(), entry.name) > 0;
    const Change& change =
        changes.emplace_back(chosen ? change_of(old->text, entry) : Change{{}, entry.Words(), {}});
    if (!chosen) continue;
    report += change.edits.empty()
                  ? Printable(Cat("skipped ", entry.name, ": ", change.skipped_because))
                  : Paint(Cat(dry_run ? "would have " : "", done, " ", entry.name), Tone::kGood);
    report += Cat("\n", dry_run ? ShowDifference(entry, change) : "");
  }
  const absl::StatusOr<std::string> text = ApplyChanges(old->text, old->syntax, changes);
  if (!text.ok())
    return Complain(kExitFailed,
                    Cat(path, " is left alone: ", std::string(text.status().message())));
  if (!dry_run && *text != old->text) {
    if (const absl::Status replaced = Replace(*old, *text); !replaced.ok())
      return Conclude(replaced);
    report += "Restart the client, or reconnect its servers, for this to take effect.\n";
  }
  Print(report);
  return kExitDone;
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

int RunWrap(const Arguments& arguments) {
  if (const absl::Status options = CheckOptions(arguments.rest); !options.ok())
    return Complain(kExitUsage, options);
  if (arguments.operands.empty() && !arguments.rest.empty())
    return Complain(kExitUsage, "wrap needs a FILE before --; `understudy wrap` lists them");
  const Wrapper wrapper{OwnPath(), arguments.rest};
  return Edit(arguments, "wrapped", [&](std::string_view text, const Entry& entry) {
    return Wrap(text, entry, wrapper);
  });
}

int RunUnwrap(const Arguments& arguments) {
  const std::string program = OwnPath();
  return Edit(arguments, "unwrapped", [&](std::string_view text, const Entry& entry) {
    return Unwrap(text, entry, program);
  });
}

}  // namespace

Command WrapCommand() {
  return {.name = "wrap",
          .usage = "[FILE [SERVER...]] [--dry-run] [-- OPTIONS]",
          .summary = "Supervise the servers in a client's configuration",
          .options = {kDryRun},
          .most_operands = Command::kAnyNumber,
          .takes_rest = true,
          .run = RunWrap};
}

Command UnwrapCommand() {
  return {.name = "unwrap",
          .usage = "[FILE [SERVER...]] [--dry-run]",
          .summary = "Put a client's configuration back as it was",
          .options = {kDryRun},
          .most_operands = Command::kAnyNumber,
          .run = RunUnwrap};
}

}  // namespace understudy
