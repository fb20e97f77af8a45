#include "shells/check/survey.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <set>
#include <span>

#include "core/base/text.h"
#include "shells/platform/landlock.h"
#include "shells/platform/process_table.h"

namespace understudy {
namespace {

// The words that tell one server from another, with each file under its one true name. Launchers
// add options, and some put all of their words into the first.
std::vector<std::string> OperandsOf(const std::vector<std::string>& command,
                                    const std::filesystem::path& folder) {
  std::vector<std::string> operands;
  for (const std::string& word : command) {
    std::error_code no_file;
    if (const std::string file = std::filesystem::canonical(folder / word, no_file);
        !no_file && !word.empty()) {
      operands.push_back(file);
      continue;
    }
    for (const std::string_view piece : Split(word, ' ')) {
      if (!piece.empty() && !piece.starts_with('-')) operands.emplace_back(piece);
    }
  }
  return operands;
}

// An interpreter or launcher may show under another name, or put itself before the command.
bool Runs(pid_t pid, const std::vector<std::string>& command) {
  const std::vector<std::string> wanted = OperandsOf(command, ".");
  const std::vector<std::string> found = OperandsOf(CommandLineOf(pid), WorkingFolderOf(pid));
  if (wanted.empty()) return false;
  if (wanted.size() == 1 && !wanted[0].starts_with('/'))
    return std::ranges::any_of(found, [&](const std::string& word) {
      return std::filesystem::path(word).filename() == wanted[0];
    });
  const bool skips_launcher = wanted.size() > 1 && command[0].find('/') == std::string::npos;
  return !std::ranges::search(found, std::span(wanted).subspan(skips_launcher ? 1 : 0)).empty();
}

// It need not be under understudy. Its stdin tells a server from an editor of the same file.
std::optional<pid_t> FindRunningCopy(const std::vector<std::vector<std::string>>& commands) {
  std::set<pid_t> ours;
  for (pid_t pid = getpid(); pid > 0 && ours.insert(pid).second;)
    pid = Inspect(pid).value_or(ProcessInfo()).parent;
  for (const ProcessInfo& process : AllProcesses()) {
    const pid_t pid = process.id.pid;
    const mode_t input = KindOfDescriptor(pid, STDIN_FILENO);
    if ((input == S_IFIFO || input == S_IFSOCK) && !ours.contains(pid) &&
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
    survey.confined = std::make_unique<Probe>(program, ChildRole::kTrial, settings, reaper);
    survey.findings = survey.confined->findings();
    if (!survey.findings.failure || !survey.findings.last_words.blames_surroundings())
      return survey;
    survey.confined.reset();
  }
  if (!running)
    return {Survey::Copy::kFree, Probe(program, ChildRole::kWorker, settings, reaper).findings()};
  survey.copy = Survey::Copy::kNone;
  survey.findings.failure =
      Cat("the server is in use (pid ", *running, "), and a second copy could harm its data");
  return survey;
}

}  // namespace understudy
