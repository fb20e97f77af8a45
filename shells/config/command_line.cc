#include "shells/config/command_line.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/secrets/shapes.h"

namespace understudy {
namespace {

// They run whatever command they are given.
constexpr auto kShells =
    std::to_array<std::string_view>({"sh", "bash", "dash", "zsh", "env", "nice", "ionice", "nohup",
                                     "setsid", "stdbuf", "sudo", "taskset", "timeout", "xvfb-run"});
constexpr auto kInterpreters = std::to_array<std::string_view>(
    {"node", "nodejs",  "npx",    "npm",  "pnpm", "yarn",  "bun",   "bunx",   "deno",
     "tsx",  "ts-node", "python", "pypy", "uv",   "uvx",   "pipx",  "poetry", "ruby",
     "perl", "php",     "lua",    "java", "go",   "cargo", "dotnet"});
constexpr auto kScriptEndings = std::to_array<std::string_view>(
    {".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".pl", ".php", ".lua", ".jar", ".dll"});

std::string_view BaseName(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view Stem(std::string_view file) { return file.substr(0, file.find_first_of(".@", 1)); }

// "python" for /usr/bin/python3.12.
std::string_view ProgramName(std::string_view path) {
  const std::string_view name = BaseName(path);
  return name.substr(0, name.find_last_not_of("0123456789.") + 1);
}

bool IsScript(std::string_view word) {
  return std::ranges::any_of(kScriptEndings,
                             [&](std::string_view end) { return word.ends_with(end); });
}

bool IsContainerEngine(std::string_view word) {
  return IsAmong(BaseName(word), {"docker", "podman"});
}

// Words that say how a server is run, rather than which server it is.
bool IsLauncher(std::string_view word) {
  return IsAmong(ProgramName(word), kInterpreters) || IsAmong(ProgramName(word), kShells) ||
         IsContainerEngine(word) || IsAmong(word, {"run", "exec", "dlx"});
}

// Options of launchers after which the server's name may come.
bool IsFlag(std::string_view option) {
  return IsAmong(option, {"-y", "--yes", "-u", "-m", "-i", "-q", "--rm", "--init", "-jar", "--"});
}

// The last part of the path that says more than where code lies; empty if none does.
std::string_view TellingPart(std::string_view path,
                             std::string_view (*shorten)(std::string_view) = Stem) {
  for (; !path.empty(); path.remove_suffix(std::min(BaseName(path).size() + 1, path.size()))) {
    const std::string_view stem = shorten(BaseName(path));
    if (!IsAmong(stem, {"", ".", "..", "index", "main", "__main__", "dist", "build", "src", "bin",
                        "lib"}))
      return stem;
  }
  return {};
}

}  // namespace

std::string InstanceName(const v1::Config& config, std::string_view folder) {
  if (!config.name().empty()) return config.name();
  if (!config.channel().empty()) return std::string(Stem(BaseName(config.channel())));
  if (config.command().empty()) return "server";
  const std::string_view program = BaseName(config.command(0));
  // These two run the project in the working folder, and hand it the words that follow.
  const bool names_no_code = IsAmong(program, {"cargo", "dotnet"}) && config.command_size() > 1 &&
                             config.command(1) == "run";
  // Where the command says no more than "the project here".
  const std::string_view here = TellingPart(folder, BaseName);
  std::string project(IsAmong(ProgramName(program), kInterpreters) && !here.empty() ? here
                                                                                    : program);
  if (names_no_code) return project;
  bool after_option = false;
  bool may_be_past_server = false;
  for (const std::string& word : config.command()) {
    // An option or an assignment may hold a secret, and a name is shown everywhere.
    if (word.find_first_of("= :") != std::string::npos || word == "-e" || word == "-c")
      return std::string(program);
    const bool may_be_a_value = std::exchange(after_option, word.starts_with('-') && !IsFlag(word));
    if (word.starts_with('-') || IsLauncher(word)) continue;
    if (word == "start" && !may_be_a_value && !may_be_past_server) return project;
    // What follows an option that we do not know may be its value, or the server itself. From
    // there on, only a script can be told from the server's arguments.
    may_be_past_server = may_be_past_server || may_be_a_value;
    if (may_be_past_server && !IsScript(word)) continue;
    // This is the server itself, so all that follows is its arguments.
    const std::string_view name = TellingPart(&word == &config.command(0) ? program : word);
    if (!FindSecrets(word).empty()) return std::string(program);
    if (name.empty())
      return word.starts_with('/') || word.starts_with("..") ? std::string(program) : project;
    return std::string(name);
  }
  return may_be_past_server ? std::string(program) : project;
}

std::optional<std::vector<std::string>> ContainerRun(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  for (const std::string& argument : command) {
    for (const std::string_view word : Split(argument, ' ')) words.emplace_back(word);
  }
  const auto run = std::find(std::ranges::find_if(words, IsContainerEngine), words.end(), "run");
  if (run == words.end()) return std::nullopt;
  return std::vector<std::string>(run, words.end());
}

std::optional<std::string> InterpretedCode(const std::vector<std::string>& command) {
  const auto is_option = [](const std::string& word) { return word.starts_with('-'); };
  const auto code = std::find_if_not(command.begin() + 1, command.end(), is_option);
  if (code == command.end()) return std::nullopt;
  const std::string_view program = ProgramName(command[0]);
  if (IsAmong(program, kShells)) return *code;
  // Code in an argument is frozen with the arguments.
  if (IsAmong(program, kInterpreters))
    return IsAmong(code[-1], {"-e", "-c", "--eval"}) ? std::nullopt : std::optional(*code);
  return code == command.begin() + 1 && IsScript(*code) ? std::optional(*code) : std::nullopt;
}

}  // namespace understudy
