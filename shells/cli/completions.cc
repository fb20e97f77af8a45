// Completions for bash, zsh and fish.

#include <algorithm>
#include <map>

#include "absl/strings/str_replace.h"
#include "core/base/text.h"
#include "shells/cli/commands.h"

namespace understudy {
namespace {

std::string Replaced(std::string_view text, const char* from, const char* to) {
  return absl::StrReplaceAll(std::string(text), {{from, to}});
}

// Such as "forward discard"; empty if the value is no choice among fixed words.
std::string ChoicesOf(const Option& option) {
  return !option.value.empty() && option.value[0] >= 'a' ? Replaced(option.value, "|", " ") : "";
}

bool TakesFile(const Option& option) { return option.value == "FILE" || option.value == "PATH"; }

// The words that may follow each of "", "trace" and "completions".
std::map<std::string, std::string> Subcommands() {
  std::map<std::string, std::string> next{{"completions", " bash zsh fish"}};
  for (const Command& command : AllCommands()) {
    const std::vector<std::string_view> words = Split(command.name, ' ');
    if (words.size() == 2) next[std::string(words[0])] += Cat(" ", words[1]);
    if (!words.empty() && !next[""].ends_with(Cat(" ", words[0]))) next[""] += Cat(" ", words[0]);
  }
  return next;
}

// The most specific first, and supervising last, as a shell's `case` needs them.
std::vector<Command> CommandsForCase() {
  std::vector<Command> commands = AllCommands();
  std::rotate(commands.begin(), commands.begin() + 1, commands.end());
  return commands;
}

std::string PatternFor(const Command& command) {
  return command.name.empty() ? "*" : Cat("'", command.name, " '*");
}

std::string Bash() {
  std::string options;
  std::map<std::string_view, std::string> values;
  for (const Command& command : CommandsForCase()) {
    options += Cat("    ", PatternFor(command), ") words='--help");
    for (const Option& option : command.options) {
      options += Cat(" --", option.name);
      if (!ChoicesOf(option).empty()) values[option.name] = ChoicesOf(option);
    }
    options += "' ;;\n";
  }
  std::string script = R"(_understudy() {
  local current=${COMP_WORDS[COMP_CWORD]} before="${COMP_WORDS[*]:1:COMP_CWORD-1} " words=
  COMPREPLY=()
  # bash makes three words of --option=value.
  before=${before// = / }
  [[ $current == = ]] && current=
  # What follows the dashes of wrap is options, not a command.
  [[ $before == wrap*' -- '* ]] && before="- ${before#* -- }"
  if [[ " $before" == *' -- '* ]]; then
    [[ " $before" == *' -- ' ]] && mapfile -t COMPREPLY < <(compgen -c -- "$current")
    return 0
  fi
  [[ $current == -* ]] && case $before in
)" + options + "  esac\n  [[ $current != -* ]] && case $before in\n";
  for (const auto& [first, next] : Subcommands())
    script += Cat("    '", first, " ') words='", Trim(next), "' ;;\n");
  for (const auto& [name, choices] : values)
    script += Cat("    *'--", name, " ') words='", choices, "' ;;\n");
  return script + R"(  esac
  mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}
complete -o default -F _understudy understudy
)";
}

std::string Zsh() {
  std::string script = R"(#compdef understudy

local before="${words[2,CURRENT-1]} " dashes=${words[(i)--]}
if (( dashes < CURRENT )); then
  shift $dashes words
  (( CURRENT -= dashes ))
  [[ $before == 'wrap '* ]] || { _normal; return }
  # What follows the dashes of wrap is options, not a command.
  words=(understudy "${words[@]}") before='- '
  (( CURRENT += 1 ))
fi
[[ $PREFIX != -* ]] && case $before in
)";
  for (const auto& [first, next] : Subcommands())
    script += Cat("  '", first, " ') compadd", next, "; return ;;\n");
  script += "esac\ncase $before in\n";
  for (const Command& command : CommandsForCase()) {
    script += Cat("  ", PatternFor(command), ") _arguments -S '--help[Show the usage]'");
    for (const Option& option : command.options) {
      const std::string choices = ChoicesOf(option);
      const std::string value =
          Cat(":value:",
              TakesFile(option) ? "_files" : (choices.empty() ? " " : Cat("(", choices, ")")));
      script += Cat(" \\\n    '*--", option.name, "[", Replaced(option.help, "'", R"('\'')"), "]",
                    option.value.empty() ? "" : value, "'");
    }
    script += " \\\n    '*:argument:_files' ;;\n";
  }
  return script + "esac\n";
}

std::string Fish() {
  std::string script = R"(function __understudy_after
    string match -qr -- $argv[1] (string join ' ' -- (commandline -opc)[2..] '')
end
complete -c understudy -n "__understudy_after '^(?!wrap )(.* )?-- \$'" -a '(__fish_complete_command)'
)";
  for (const auto& [first, next] : Subcommands()) {
    script += Cat("complete -c understudy -f -n \"__understudy_after '^", first, " ?\\$'\" -a '",
                  Trim(next), "'\n");
  }
  for (const Command& command : AllCommands()) {
    const std::string start = command.name.empty() ? "(-|\\$)" : Cat(command.name, " ");
    for (const Option& option : command.options) {
      const std::string choices = ChoicesOf(option);
      script += Cat("complete -c understudy -n \"__understudy_after '^", start, "'\" -l ",
                    option.name, option.value.empty() ? "" : (TakesFile(option) ? " -r" : " -x"),
                    choices.empty() ? "" : Cat(" -a '", choices, "'"), " -d '",
                    Replaced(option.help, "'", "\\'"), "'\n");
    }
  }
  return script + "complete -c understudy -l help -d 'Show the usage'\n";
}

int RunCompletions(const Arguments& arguments) {
  const std::string shell = arguments.FirstOperand();
  if (shell != "bash" && shell != "zsh" && shell != "fish") {
    return Complain(kExitUsage, Cat("no completions for '", shell, "'; choose bash, zsh or fish"));
  }
  Print(shell == "bash" ? Bash() : (shell == "zsh" ? Zsh() : Fish()));
  return kExitDone;
}

}  // namespace

Command CompletionsCommand() {
  return {.name = "completions",
          .usage = "bash|zsh|fish",
          .summary = "Print the completions for a shell",
          .least_operands = 1,
          .most_operands = 1,
          .run = RunCompletions};
}

}  // namespace understudy
