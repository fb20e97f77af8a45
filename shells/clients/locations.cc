#include "shells/clients/locations.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "core/base/text.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"

namespace understudy {
namespace {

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
