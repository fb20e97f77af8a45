#include "shells/clients/configuration.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/platform/blocked_signals.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

// Claude Code keeps its history in the same file as its servers.
constexpr size_t kLargestConfiguration = size_t{128} * 1024 * 1024;
constexpr std::string_view kCopyInfix = ".understudy-";

bool IsNamedToml(const std::string& path) { return Lower(path).ends_with(".toml"); }

// The variable, and the user's own settings, turn it on for a project's servers too.
bool HasGeminisSandbox(const std::string& path) {
  if (NameOf(FolderOf(path)) != ".gemini") return false;
  const std::string chosen = OwnVariable("GEMINI_SANDBOX");
  if (!chosen.empty()) return !IsAmong(Lower(chosen), {"0", "false"});
  return std::ranges::any_of(FindClientFiles(), [](const ClientFile& file) {
    return file.is_users && file.client == "Gemini CLI" &&
           TurnsSandboxOn(ReadSmallFile(file.path, kLargestConfiguration).value_or(""));
  });
}

void RemoveAbandonedCopies(const std::string& path) {
  const std::string prefix = Cat(NameOf(path), kCopyInfix);
  for (const FolderEntry& entry : ListFolder(FolderOf(path))) {
    const std::string& name = entry.name;
    const std::string pid = name.starts_with(prefix) ? name.substr(prefix.size()) : "";
    if (!pid.empty() && std::ranges::all_of(pid, IsDigit) && kill(std::atoi(pid.c_str()), 0) != 0 &&
        errno == ESRCH)
      unlink(JoinPath(FolderOf(path), name).c_str());
  }
}

absl::Status Fill(const OpenFile& copy, const Configuration& old, const std::string& text) {
  struct stat metadata {};
  if (stat(old.real_path.c_str(), &metadata) != 0) return FileError("read", old.real_path);
  if (fchown(copy.descriptor(), metadata.st_uid, metadata.st_gid) != 0 ||
      fchmod(copy.descriptor(), metadata.st_mode & ACCESSPERMS) != 0)
    return FileError("keep the owner and mode of", old.real_path);
  absl::Status status = copy.Write(text);
  status.Update(copy.Sync());
  if (ReadSmallFile(old.real_path, kLargestConfiguration).value_or("") != old.text)
    status.Update(
        absl::AbortedError(old.real_path + " was changed meanwhile, and is left alone; try again"));
  return status;
}

// With a slash at its end.
std::string FolderIn(const char* variable, const std::string& otherwise) {
  const std::string value = OwnVariable(variable);
  return value.empty() ? otherwise : value + "/";
}

std::vector<ClientFile> ProjectsLocations() {
  return {{"Claude Code, VS Code", ".mcp.json"},    {"Codex", ".codex/config.toml"},
          {"Cursor", ".cursor/mcp.json"},           {"VS Code", ".vscode/mcp.json"},
          {"Gemini CLI", ".gemini/settings.json"},  {"opencode", "opencode.json"},
          {"opencode", "opencode.jsonc"},           {"opencode", ".opencode/opencode.json"},
          {"opencode", ".opencode/opencode.jsonc"}, {"Zed", ".zed/settings.json"},
          {"Windsurf", ".devin/mcp_config.json"}};
}

void AddVsCodesProfiles(const std::string& user_folder, std::vector<ClientFile>& locations) {
  locations.push_back({"VS Code", user_folder + "mcp.json"});
  std::set<std::string> profiles;
  for (const FolderEntry& profile : ListFolder(user_folder + "profiles"))
    profiles.insert(Cat(user_folder, "profiles/", profile.name, "/mcp.json"));
  for (const std::string& profile : profiles) locations.push_back({"VS Code", profile});
}

std::vector<ClientFile> UsersLocations() {
  const std::string home = FolderIn("HOME", "~/");
  const std::string config = FolderIn("XDG_CONFIG_HOME", home + ".config/");
  std::vector<ClientFile> locations{
      {"Claude Code", FolderIn("CLAUDE_CONFIG_DIR", home) + ".claude.json"},
      {"Claude Desktop", config + "Claude/claude_desktop_config.json"},
      {"Codex", FolderIn("CODEX_HOME", home + ".codex/") + "config.toml"},
      {"Cursor", home + ".cursor/mcp.json"},
      {"VS Code", FolderIn("COPILOT_HOME", home + ".copilot/") + "mcp-config.json"},
      {"Gemini CLI", FolderIn("GEMINI_CLI_HOME", home) + ".gemini/settings.json"},
      {"Zed", config + "zed/settings.json"},
      {"Windsurf", config + "devin/mcp_config.json"},
      {"Windsurf", home + ".codeium/windsurf/mcp_config.json"},
      {"Amp", config + "amp/settings.json"},
  };
  for (const std::string& folder : {config + "Code/", config + "Code - Insiders/",
                                    config + "VSCodium/", home + ".vscode-server/data/"})
    AddVsCodesProfiles(folder + "User/", locations);
  // opencode reads all of these, and merges them.
  locations.push_back({"opencode", config + "opencode/config.json"});
  for (const std::string& folder : {config + "opencode/", home + ".opencode/",
                                    FolderIn("OPENCODE_CONFIG_DIR", config + "opencode/")}) {
    for (const char* name : {"opencode.json", "opencode.jsonc"})
      locations.push_back({"opencode", folder + name});
  }
  if (const char* file = std::getenv("OPENCODE_CONFIG")) locations.push_back({"opencode", file});
  return locations;
}

}  // namespace

bool IsNamedYaml(const std::string& path) {
  return Lower(path).ends_with(".yaml") || Lower(path).ends_with(".yml");
}

absl::StatusOr<Configuration> ReadConfiguration(const std::string& path) {
  const absl::StatusOr<std::string> real_path = ResolveLinks(path);
  if (!real_path.ok()) return real_path.status();
  if (IsNamedYaml(path))
    return absl::InvalidArgumentError(path + " is YAML, and understudy reads only JSON and TOML");
  absl::StatusOr<std::string> text = ReadSmallFile(*real_path, kLargestConfiguration);
  if (!text.ok()) return text.status();
  const Syntax syntax =
      IsNamedToml(path) || IsNamedToml(*real_path) ? Syntax::kToml : Syntax::kJson;
  absl::StatusOr<std::vector<Entry>> entries = FindEntries(*text, syntax);
  if (!entries.ok())
    return absl::InvalidArgumentError(Cat(path, " cannot be read as a client's configuration: ",
                                          std::string(entries.status().message())));
  if (HasGeminisSandbox(std::filesystem::absolute(path).lexically_normal())) {
    for (Entry& entry : *entries) entry.elsewhere = kInGeminisSandbox;
  }
  return Configuration{path, *real_path, syntax, *std::move(text), *std::move(entries)};
}

absl::Status CheckNames(const Configuration& configuration, const std::vector<std::string>& names) {
  if (configuration.entries.empty())
    return absl::NotFoundError(Cat(
        configuration.path, " lists no MCP servers; `understudy wrap` shows the files that do"));
  for (const std::string& name : names) {
    if (std::ranges::count(configuration.entries, name, &Entry::name) > 0) continue;
    std::string all;
    for (const Entry& entry : configuration.entries)
      all += Cat(all.empty() ? "" : ", ", entry.name);
    return absl::NotFoundError(
        Cat(configuration.path, " has no server '", name, "'; it has: ", all));
  }
  return absl::OkStatus();
}

absl::Status ReplaceConfiguration(const Configuration& old, const std::string& text) {
  RemoveAbandonedCopies(old.real_path);
  const std::string name = Cat(old.real_path, kCopyInfix, getpid());
  const BlockedSignals blocked;  // One would leave the copy behind.
  const absl::StatusOr<OpenFile> copy = OpenFile::Create(name, S_IRUSR | S_IWUSR);
  return PutInPlace(copy.ok() ? Fill(*copy, old, text) : copy.status(), name, old.real_path);
}

std::vector<ClientFile> FindClientFiles() {
  std::vector<ClientFile> files;
  // In the home folder, a project's place may be the user's too.
  for (const bool is_users : {true, false}) {
    for (const ClientFile& location : is_users ? UsersLocations() : ProjectsLocations()) {
      std::error_code ignored;
      const auto is_same = [&](const ClientFile& file) {
        return std::filesystem::equivalent(file.path, location.path, ignored);
      };
      if (std::filesystem::is_regular_file(location.path, ignored) &&
          std::ranges::none_of(files, is_same))
        files.push_back({location.client, location.path, is_users});
    }
  }
  std::ranges::stable_sort(files, {}, &ClientFile::is_users);
  return files;
}

}  // namespace understudy
