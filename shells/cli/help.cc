#include "shells/cli/help.h"

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/cli/commands.h"

namespace understudy {
namespace {

constexpr size_t kHelpColumn = 28;

constexpr std::string_view kCommandsInBrief = R"(Commands:
  check, wrap, unwrap         Try a server; supervise a client's servers, or stop doing so
  ps, status, logs, events    See what instances are doing, or did
  rollover, upgrade           Move an instance to the server's new code; to a new understudy
  login, logout               Sign in to a remote server
  serve, metrics              Offer a server over HTTP; print counters for Prometheus
  publish, rollback, releases Ship a server through a release channel
  trace show|replay|redact    Work with a recorded session
  help, manual, completions, version
)";

std::string Row(const Option& option) {
  std::string left = Spell(option);
  left.resize(std::max(left.size() + 1, kHelpColumn), ' ');
  return Cat("  ", left, option.help, "\n");
}

std::string AllOptions() {
  const std::vector<Option> options = SuperviseCommand().options;
  std::string text;
  std::string_view group;
  for (const Option& option : options) {
    if (std::exchange(group, option.group) != option.group) text += Cat("\n", group, ":\n");
    text += Row(option);
  }
  return text.substr(1) +
         "\nDurations are written 500ms, 10s, 5m or 1d, and 0 turns a timeout off. Sizes are "
         "written 64M or 1G.\n";
}

int RunHelp(const Arguments& arguments) {
  std::string topic;
  for (const std::string& word : arguments.operands) topic += Cat(topic.empty() ? "" : " ", word);
  std::string text = topic == "options" ? AllOptions() : "";
  std::vector<std::string> topics{"options"};
  for (const Command& command : AllCommands()) {
    if (command.name == topic || command.name.starts_with(topic + " "))
      text += Cat(text.empty() ? "" : "\n", Help(command));
    topics.emplace_back(command.name);
  }
  if (text.empty())
    return Complain(kExitUsage, Cat("no help for '", topic, "'", Suggest(topic, topics)));
  Print(text);
  return kExitDone;
}

}  // namespace

std::string Synopsis(const Command& command) {
  return std::string(
      Trim(Cat("understudy ", command.name, command.name.empty() ? "" : " ", command.usage)));
}

std::string Help(const Command& command) {
  const bool is_main = command.name.empty();
  std::string help = Cat(command.summary, ".\n\n");
  if (is_main) help += Cat("Examples:\n", kExamples, "\n");
  help += Cat("Usage:\n  ", Synopsis(command), "\n");
  if (is_main) help += Cat("\n", kCommandsInBrief);
  if (!command.options.empty()) help += "\nOptions:\n";
  for (const Option& option : command.options) {
    if (command.featured.empty() || IsAmong(option.name, command.featured)) help += Row(option);
  }
  if (command.usage.find("TARGET") != std::string_view::npos)
    help += "\nA TARGET is an instance's name or pid, as `understudy ps` shows them.\n";
  if (!command.featured.empty()) help += "\n`understudy help options` lists the other options.\n";
  if (is_main) help += "`understudy help COMMAND` explains a command.\n";
  return help;
}

Command HelpCommand() {
  return {.name = "help",
          .usage = "[COMMAND | options]",
          .summary = "Explain a command, or list every option",
          .most_operands = 2,
          .run = RunHelp};
}

}  // namespace understudy
