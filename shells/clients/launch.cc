#include "shells/clients/launch.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <optional>

#include "core/base/patterns.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/clients/configuration.h"
#include "shells/platform/environment.h"
#include "shells/platform/files.h"
#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr size_t kLargestVariableFile = size_t{1} << 20U;

enum class Client {
  kClaudeCode,
  kClaudeDesktop,
  kCodex,
  kCursor,
  kGemini,
  kOpencode,
  kVsCode,
  kZed
};

Client ClientOf(const std::string& path, const Entry& entry) {
  if (entry.section == "mcp_servers") return Client::kCodex;
  if (entry.section == "context_servers") return Client::kZed;
  if (entry.section == "mcp" && !entry.command) return Client::kOpencode;
  if (entry.section != "mcpServers") return Client::kVsCode;
  if (NameOf(path) == "claude_desktop_config.json") return Client::kClaudeDesktop;
  if (NameOf(FolderOf(path)) == ".gemini") return Client::kGemini;
  // Windsurf has the same variables.
  if (NameOf(FolderOf(path)) == ".cursor" || NameOf(path) == "mcp_config.json")
    return Client::kCursor;
  return Client::kClaudeCode;
}

// A user's file serves whatever project is open, so ours stands for that.
std::string ProjectOf(const std::string& path, const Entry& entry) {
  if (!entry.project.empty()) return entry.project;
  const auto is_it = [&](const ClientFile& file) {
    std::error_code ignored;
    return file.is_users && std::filesystem::equivalent(file.path, path, ignored);
  };
  if (std::ranges::any_of(FindClientFiles(), is_it)) return std::filesystem::current_path();
  const std::string folder = FolderOf(path);
  return IsAmong(NameOf(folder),
                 {".codex", ".cursor", ".devin", ".gemini", ".opencode", ".vscode", ".zed"})
             ? FolderOf(folder)
             : folder;
}

bool IsWithheldByGemini(const std::string& name, const std::string& value) {
  static const Patterns kSecretValues = [] {
    Patterns patterns;
    patterns.Add(
        R"((?i)(https?|ftp|smtp)://[^:\s]+:[^@\s]+@|-----BEGIN |gh[pousr]_\w{36}|github_pat_\w{36})"
        R"(|AIzaSy\S{33}|AKIA\w{16}|eyJ[\w-]*\.[\w-]*\.|[sr]k_(live|test)_\w{24}|xox[abpr]-\w)");
    return patterns;
  }();
  constexpr std::array kSecretWords{"token", "secret",     "password", "passwd",  "key",
                                    "auth",  "credential", "creds",    "private", "cert"};
  const std::string lower = Lower(name);
  if (lower.starts_with("gemini_cli_")) return false;
  if (kSecretValues.FoundIn(value)) return true;
  if (lower.starts_with("git_config_")) return false;
  return IsAmong(lower, {"aws_default_region", "azure_client_id", "azure_tenant_id", "client_id",
                         "connection_string", "database_url", "db_uri", "firebase_project_id",
                         "google_cloud_account", "google_cloud_project", "slack_webhook_url",
                         "twilio_account_sid"}) ||
         std::ranges::any_of(
             kSecretWords, [&](const char* word) { return lower.find(word) != std::string::npos; });
}

// They could make a program load other code. It passes them on only from its own environment.
bool IsDroppedByGemini(const std::string& name) {
  const std::string lower = Lower(name);
  return lower.starts_with("dyld_") || IsAmong(lower, {"_force_node_options",
                                                       "_java_options",
                                                       "bash_env",
                                                       "classpath",
                                                       "coreclr_enable_profiling",
                                                       "coreclr_profiler_path",
                                                       "dotnet_startup_hooks",
                                                       "electron_run_as_node",
                                                       "env",
                                                       "java_tool_options",
                                                       "ld_audit",
                                                       "ld_debug",
                                                       "ld_library_path",
                                                       "ld_preload",
                                                       "ld_profile",
                                                       "node_cli_flags",
                                                       "node_options",
                                                       "node_path",
                                                       "perl5db",
                                                       "perl5lib",
                                                       "perl5opt",
                                                       "pythonpath",
                                                       "pythonstartup",
                                                       "rubylib",
                                                       "rubyopt"});
}

bool IsPassedOn(Client client, const std::string& name, const std::string& value) {
  const bool is_basic = IsAmong(name, {"HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"});
  if (client == Client::kClaudeDesktop) return is_basic;
  if (client == Client::kCodex)
    return is_basic ||
           IsAmong(name, {"LANG", "LC_ALL", "TMPDIR", "TZ", "CURL_CA_BUNDLE", "NODE_EXTRA_CA_CERTS",
                          "REQUESTS_CA_BUNDLE", "SSL_CERT_FILE"});
  return client != Client::kGemini || !IsWithheldByGemini(name, value);
}

// Gemini CLI reads the first that there is.
std::vector<std::filesystem::path> GeminisVariableFiles(std::filesystem::path folder,
                                                        const Variables& inherited) {
  std::vector<std::filesystem::path> files;
  const auto add = [&](const std::filesystem::path& place) {
    files.insert(files.end(), {place / ".gemini/.env", place / ".env"});
  };
  for (add(folder); folder.has_relative_path(); add(folder)) folder = folder.parent_path();
  for (const char* variable : {"GEMINI_CLI_HOME", "HOME"}) {
    if (inherited.contains(variable)) add(inherited.at(variable));
  }
  return files;
}

constexpr bool IsNameCharacter(char byte) { return IsLetterOrDigit(byte) || byte == '_'; }

class Expander {
 public:
  Expander(Client client, Variables variables, std::string project)
      : client_(client), variables_(std::move(variables)), project_(std::move(project)) {}

  std::string Expand(std::string_view text) {
    if (client_ == Client::kClaudeDesktop || client_ == Client::kCodex || client_ == Client::kZed)
      return std::string(text);
    if (client_ == Client::kVsCode && text.starts_with("~/"))
      return Variable("HOME") + Expand(text.substr(1));
    const std::string_view opener = client_ == Client::kOpencode ? "{" : "${";
    std::string expanded;
    while (!text.empty()) {
      size_t length = text.starts_with(opener) ? text.find('}') + 1 : 0;
      std::optional<std::string> value;
      if (length > 0) {
        value = ValueOf(std::string(text.substr(opener.size(), length - opener.size() - 1)));
      } else if (client_ == Client::kGemini && text.starts_with('$')) {
        length = std::find_if_not(text.begin() + 1, text.end(), IsNameCharacter) - text.begin();
        if (length > 1) value = Variable(std::string(text.substr(1, length - 1)));
      }
      expanded += value.value_or(std::string(1, text[0]));
      text.remove_prefix(value ? length : 1);
    }
    return expanded;
  }

  const std::set<std::string>& unset() const { return unset_; }
  const absl::Status& status() const { return status_; }

 private:
  // Empty if the client leaves it as it is.
  std::optional<std::string> ValueOf(const std::string& reference) {
    const bool is_editor = client_ == Client::kVsCode || client_ == Client::kCursor;
    if ((is_editor || client_ == Client::kOpencode) && reference.starts_with("env:"))
      return Variable(reference.substr(4));
    if (client_ == Client::kOpencode) {
      if (!reference.starts_with("file:")) return std::nullopt;
      const std::string file = reference.starts_with("file:~/")
                                   ? Variable("HOME") + reference.substr(6)
                                   : reference.substr(5);
      const absl::StatusOr<std::string> text =
          ReadSmallFile(std::filesystem::path(project_) / file, kLargestVariableFile);
      status_.Update(text.status());
      return std::string(Trim(text.value_or("")));
    }
    if (is_editor) return EditorsValueOf(reference);
    if (reference == "CLAUDE_PLUGIN_DATA" && !variables_.contains(reference))
      status_.Update(absl::UnavailableError("only its client knows ${CLAUDE_PLUGIN_DATA}"));
    const size_t fallback = reference.find(":-");
    const std::string name = reference.substr(0, fallback);
    if (fallback != std::string::npos && !variables_.contains(name))
      return reference.substr(fallback + 2);
    return std::ranges::all_of(name, IsNameCharacter) ? std::optional(Variable(name))
                                                      : std::nullopt;
  }

  std::optional<std::string> EditorsValueOf(const std::string& reference) {
    if (reference == "userHome") return Variable("HOME");
    if (reference == "workspaceFolder" || reference == "workspaceRoot") return project_;
    if (reference == "workspaceFolderBasename") return NameOf(project_);
    if (reference == "pathSeparator" || reference == "/") return "/";
    if (reference.find(':') != std::string::npos)
      status_.Update(
          absl::UnavailableError(Cat("only its client knows ${", Abridge(reference, 60), "}")));
    return std::nullopt;
  }

  std::string Variable(const std::string& name) {
    const auto found = variables_.find(name);
    if (found != variables_.end()) return found->second;
    unset_.insert(name);
    return {};
  }

  Client client_;
  Variables variables_;
  std::string project_;
  std::set<std::string> unset_;
  absl::Status status_;
};

// Lines of NAME=VALUE, as dotenv has them.
absl::Status ReadVariableFile(const std::string& path, Variables& variables) {
  const absl::StatusOr<std::string> text = ReadSmallFile(path, kLargestVariableFile);
  if (!text.ok()) return text.status();
  for (std::string_view line : Lines(*text)) {
    line = Trim(line.substr(line.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0));
    if (line.starts_with("export ")) line.remove_prefix(std::string_view("export ").size());
    const size_t equals = line.find('=');
    if (line.starts_with('#') || equals == std::string_view::npos) continue;
    std::string_view value = Trim(line.substr(equals + 1));
    const bool is_quoted = value.starts_with('"') || value.starts_with('\'');
    value = is_quoted ? value.substr(1, value.find(value[0], 1) - 1)
                      : Trim(value.substr(0, value.find(" #")));
    variables[std::string(Trim(line.substr(0, equals)))] = value;
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ServerLaunch> LaunchOf(const Configuration& configuration, const Entry& entry,
                                      const Variables& inherited) {
  const std::string path = std::filesystem::absolute(configuration.path).lexically_normal();
  const Client client = ClientOf(path, entry);
  const std::filesystem::path project = ProjectOf(path, entry);

  if (!entry.project.empty() && !std::filesystem::exists(project))
    return absl::UnavailableError("its project has gone");
  Variables known = inherited;
  if (client == Client::kGemini) {
    Variables from_file;
    for (const std::filesystem::path& file : GeminisVariableFiles(project, inherited)) {
      if (ReadVariableFile(file, from_file).ok()) break;
    }
    known.merge(from_file);
  }
  ServerLaunch launch;
  for (const auto& [name, value] : known) {
    // The client reaches a URL by itself.
    if (entry.remote.url || IsPassedOn(client, name, value) ||
        IsAmong(name, entry.passed_variables))
      launch.environment[name] = value;
  }
  if (client == Client::kGemini) launch.environment["GEMINI_CLI"] = "1";
  if (client == Client::kClaudeCode) {
    known["CLAUDE_PROJECT_DIR"] = launch.environment["CLAUDE_PROJECT_DIR"] = project;
    const std::string folder = FolderOf(path);
    known["CLAUDE_PLUGIN_ROOT"] = NameOf(folder) == ".claude-plugin" ? FolderOf(folder) : folder;
  }

  // opencode's {file:...} is relative to the configuration.
  Expander expander(client, std::move(known),
                    client == Client::kOpencode ? FolderOf(path) : project.string());
  for (const std::string& word : entry.Words()) launch.command.push_back(expander.Expand(word));
  if (entry.remote.url) {
    launch.command = entry.remote.credentials;
    launch.command.insert(launch.command.begin(),
                          {"understudy", "--url", expander.Expand(entry.remote.url->value)});
    for (const auto& [name, variable] : entry.remote.optional_headers) {
      if (const auto value = launch.environment.find(variable); value != launch.environment.end())
        launch.command.insert(launch.command.end(), {"--header", Cat(name, ": ${", variable, "}")});
    }
    for (const auto& [name, value] : entry.remote.headers) {
      launch.command.insert(launch.command.end(), {"--header", name});
      launch.environment[name] = expander.Expand(value);
    }
  }

  // A file of another name may be that of a client which we do not know.
  const bool is_claudes = client == Client::kClaudeCode &&
                          IsAmong(NameOf(path), {".claude.json", ".mcp.json", "plugin.json"});
  const auto honours = [&](bool does, std::string_view key, const std::string& value) {
    if (!does && !value.empty())
      launch.ignored.push_back(
          Cat(is_claudes ? "Claude Code" : "its client", " ignores its ", key));
    return does && !value.empty();
  };
  launch.folder = client == Client::kClaudeDesktop ? "/" : project;
  if (honours(!is_claudes, "cwd", entry.folder))
    launch.folder = std::filesystem::path(launch.folder) / expander.Expand(entry.folder);
  absl::Status status;
  if (honours(!is_claudes && client != Client::kGemini && client != Client::kOpencode, "envFile",
              entry.environment_file))
    status =
        ReadVariableFile(project / expander.Expand(entry.environment_file), launch.environment);
  for (const auto& [name, value] : entry.environment) {
    if (!value) {
      launch.environment.erase(name);
    } else if (client == Client::kGemini && IsDroppedByGemini(name)) {
      launch.ignored.push_back(Cat("Gemini CLI drops ", name, " from its env"));
    } else if (client == Client::kVsCode && name == "PATH") {
      launch.environment[name] += ":" + expander.Expand(*value);
    } else {
      launch.environment[name] = expander.Expand(*value);
    }
  }
  status.Update(expander.status());
  if (!status.ok()) return status;
  launch.unset = expander.unset();
  return launch;
}

Variables OwnVariables() {
  Variables variables;
  for (const std::string& variable : OwnEnvironment()) {
    const size_t equals = variable.find('=');
    variables.emplace(variable.substr(0, equals), variable.substr(equals + 1));
  }
  return variables;
}

bool Surroundings::Become(const std::string& folder, const Variables& variables) {
  ClearEnvironment();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), /*replace=*/1);
  return chdir(folder.c_str()) == 0;
}

}  // namespace understudy
