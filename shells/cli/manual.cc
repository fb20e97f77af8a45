// The manual page, in roff.

#include <algorithm>
#include <utility>

#include "core/base/text.h"
#include "core/version.h"
#include "shells/cli/commands.h"
#include "shells/cli/help.h"

namespace understudy {
namespace {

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

std::string Roff(std::string_view text) {
  std::string roff = "\\&";  // So that no line is taken for a request.
  for (const char byte : text)
    roff += byte == '-' ? "\\-" : (byte == '\'' ? "\\(aq" : std::string(1, byte));
  return roff + "\n";
}

std::string OptionList(const std::vector<Option>& options,
                       const std::vector<Option>& told_already) {
  std::string list;
  std::string_view group = Option().group;
  for (const Option& option : options) {
    const auto is_same = [&](const Option& other) { return other.help == option.help; };
    if (std::any_of(told_already.begin(), told_already.end(), is_same)) continue;
    if (std::exchange(group, option.group) != option.group) list += Cat(".SS ", Roff(group));
    list += Cat(".TP\n.B ", Roff(Spell(option)), Roff(option.help));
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

Command ManualCommand() {
  return {
      .name = "manual", .usage = "", .summary = "Print the manual page, in roff", .run = RunManual};
}

}  // namespace understudy
