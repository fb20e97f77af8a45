#include "shells/check/survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/base/text.h"
#include "shells/config/command_line.h"
#include "shells/platform/landlock.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

namespace fs = std::filesystem;

// Launchers add options, and some put all of their words into the first.
std::vector<std::string> OperandsOf(const std::vector<std::string>& command) {
  std::vector<std::string> operands;
  for (const std::string& word : command) {
    for (const std::string_view piece : Split(word, ' ')) {
      if (!piece.empty() && !piece.starts_with('-')) operands.emplace_back(piece);
    }
  }
  return operands;
}

// The file that stands for the server: its script, or else its program.
std::optional<fs::path> CodeOf(const std::vector<std::string>& command) {
  const auto is_file = [](const std::string& word) {
    std::error_code missing;
    return fs::is_regular_file(word, missing);
  };
  const auto script = std::find_if(command.begin() + 1, command.end(), is_file);
  if (script != command.end()) return *script;
  const bool is_path = command[0].find('/') != std::string::npos;
  return is_path && !InterpretedCode(command) ? std::optional(command[0]) : std::nullopt;
}

// Other arguments may still mean the same data, so only the code is compared.
bool Runs(pid_t pid, const std::vector<std::string>& command) {
  const std::vector<std::string> words = CommandLineOf(pid);
  const fs::path folder = WorkingFolderOf(pid);
  std::error_code missing;
  if (const std::optional<fs::path> code = CodeOf(command))
    return std::ranges::any_of(words, [&](const std::string& word) {
      return fs::equivalent(folder / word, *code, missing);
    });
  // A launcher may show under another name. A plain word, as in `npm start`, means another server
  // in each folder.
  std::vector<std::string> wanted = OperandsOf(command);
  if (wanted.size() > 1) wanted.erase(wanted.begin());
  if (wanted.empty() || (wanted[0].find_first_of("-/@._") == std::string::npos &&
                         !fs::equivalent(folder, ".", missing)))
    return false;
  const std::vector<std::string> found = OperandsOf(words);
  const auto matches = [](const std::string& word, const std::string& name) {
    return word == name || word.ends_with("/" + name);
  };
  return std::search(found.begin(), found.end(), wanted.begin(), wanted.end(), matches) !=
         found.end();
}

bool IsPiped(pid_t pid, int descriptor) {
  const mode_t kind = KindOfDescriptor(pid, descriptor);
  return kind == S_IFIFO || kind == S_IFSOCK;
}

// It need not be under understudy. Its pipes tell a server from an editor of the same file.
std::optional<pid_t> FindRunningCopy(const std::vector<std::vector<std::string>>& commands) {
  std::set<pid_t> ours;
  for (pid_t pid = getpid(); pid > 0 && ours.insert(pid).second;)
    pid = Inspect(pid).value_or(ProcessInfo()).parent;
  for (const ProcessInfo& process : AllProcesses()) {
    const pid_t pid = process.id.pid;
    if (IsPiped(pid, STDIN_FILENO) && IsPiped(pid, STDOUT_FILENO) && !ours.contains(pid) &&
        process.parent != getpid() &&
        std::ranges::any_of(commands, [&](const auto& command) { return Runs(pid, command); }))
      return pid;
  }
  return std::nullopt;
}

}  // namespace

Survey SurveyServer(const Program& program, const Settings& settings, const Reaper& reaper,
                    std::vector<std::vector<std::string>> aliases) {
  aliases.push_back(program.command);
  const std::optional<pid_t> running =
      settings.needs_one_writer() ? FindRunningCopy(aliases) : std::nullopt;
  Survey survey{Survey::Copy::kConfined, {}};
  if (settings.confines && !settings.container) {
    survey.confined = std::make_unique<Interview>(program, ChildRole::kTrial, settings, reaper);
    survey.findings = survey.confined->findings();
    const LastWords& words = survey.findings.last_words;
    const bool is_unproved =
        words.blames_surroundings() || (settings.exclusive && words.cause() != Complaint::kBadCode);
    if (!survey.findings.failure || !is_unproved) return survey;
    survey.confined.reset();
  }
  if (!running)
    return {Survey::Copy::kFree,
            Interview(program, ChildRole::kWorker, settings, reaper).findings()};
  survey.copy = Survey::Copy::kNone;
  survey.findings.failure =
      Cat("the server is in use (pid ", *running, "), and a second copy could harm its data");
  return survey;
}

}  // namespace understudy
