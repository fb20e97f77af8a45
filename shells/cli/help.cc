// What the program says of its commands: --help, `help` and the manual page.

#include <algorithm>
#include <utility>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/version.h"
#include "shells/cli/commands.h"
#include "shells/cli/table.h"

namespace understudy {
namespace {

constexpr size_t kHelpColumn = 28;

constexpr std::string_view kExamples =
    R"(  understudy -- npx -y @modelcontextprotocol/server-memory
      Keep the session when the server crashes or hangs.
  understudy --watch src --build 'npm run build' -- node dist/index.js
      Load each save into the live session.
  understudy wrap --all
      Put understudy in front of every client's servers.
  understudy check .mcp.json
      Find out why a server "failed to connect".
  understudy ps
      See every running instance.
)";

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

// These two are in roff.
constexpr std::string_view kDescription = R"(.SH DESCRIPTION
An MCP client starts
.B understudy
in the place of a stdio server, and keeps one unbroken session while the server behind it crashes,
hangs or is upgraded. No call runs twice unless it is declared safe to repeat, and every failure
says whether the call may have run.
.PP
Durations are written 500ms, 10s or 5m, and 0 turns a timeout off. Sizes are written 64MiB.
A TARGET is an instance's name, pid or socket, and may be left out when one instance runs.
)";

constexpr std::string_view kEnding = R"(.SH ENVIRONMENT
.TP
.B UNDERSTUDY_RUNTIME_DIR
The folder of the admin sockets, instead of /tmp/understudy\-UID.
.TP
.B UNDERSTUDY_STATE_DIR
The folder of what is kept between sessions, instead of ~/.local/state/understudy.
.TP
.B UNDERSTUDY_SUPERVISED
Set to 1 for every worker.
.TP
.B UNDERSTUDY_WORKER
A unique name, set for every worker and for its \-\-on\-stop command.
.TP
.B NO_COLOR
Turns colour off.
.SH EXIT STATUS
0 done; 1 failed or refused; 2 wrong usage; 127 if the server's command cannot be executed.
.SH SEE ALSO
The full manual is in share/doc/understudy, under the prefix of this page.
)";

// Such as "understudy status [TARGET] [--json]".
std::string Synopsis(const Command& command) {
  return std::string(
      Trim(Cat("understudy ", command.name, command.name.empty() ? "" : " ", command.usage)));
}

// Such as "-n, --tail N".
std::string FormOf(const Option& option) {
  const std::string short_form =
      option.letter != 0 ? std::string{'-', option.letter, ',', ' '} : "";
  return Cat(short_form, "--", option.name, option.value.empty() ? "" : " ", option.value);
}

std::string Row(const Option& option) {
  return Cat("  ", Padded(FormOf(option), kHelpColumn), option.help, "\n");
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

std::string Roff(std::string_view text) {
  // It begins so that no line is taken for a request.
  return Cat("\\&", absl::StrReplaceAll(std::string(text), {{"-", "\\-"}, {"'", "\\(aq"}}), "\n");
}

std::string OptionList(const std::vector<Option>& options,
                       const std::vector<Option>& told_already) {
  std::string list;
  std::string_view group = Option().group;
  for (const Option& option : options) {
    const auto is_same = [&](const Option& other) { return other.help == option.help; };
    if (std::any_of(told_already.begin(), told_already.end(), is_same)) continue;
    if (std::exchange(group, option.group) != option.group) list += Cat(".SS ", Roff(group));
    list += Cat(".TP\n.B ", Roff(FormOf(option)), Roff(option.help));
  }
  return list;
}

int RunManual(const Arguments&) {
  const std::vector<Command> commands = AllCommands();
  const Command& main = commands.front();
  std::string page =
      Cat(".TH UNDERSTUDY 1 \"\" \"understudy ", kProductVersion, "\" \"User Commands\"\n",
          // A hyphen at a line's end would look like part of an option.
          ".nh\n.ad l\n"
          ".SH NAME\nunderstudy \\- supervise a stdio MCP server\n.SH SYNOPSIS\n");
  for (const Command& command : commands) {
    page += Roff(Synopsis(command)) + ".br\n";
    if (command.name.empty())
      page += Roff("understudy [OPTIONS] --channel FILE [-- EXTRA_ARG...]") + ".br\n";
  }
  page += Cat(kDescription, ".SH OPTIONS\n",
              OptionList({{"help", "", "Show the usage, here or after any command"}}, {}),
              OptionList(main.options, {}), ".SH COMMANDS\n");
  for (const Command& command : commands) {
    if (command.name.empty()) continue;
    page += Cat(".SS ", Roff(command.name), Roff(Cat(command.summary, ".")),
                OptionList(command.options, main.options));
  }
  page += ".SH EXAMPLES\n.nf\n";
  for (const std::string_view line : Lines(kExamples)) page += Roff(line.substr(2));
  Print(Cat(page, ".fi\n", kEnding));
  return kExitDone;
}

}  // namespace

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

Command ManualCommand() {
  return {
      .name = "manual", .usage = "", .summary = "Print the manual page, in roff", .run = RunManual};
}

}  // namespace understudy
