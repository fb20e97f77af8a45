#include "shells/cli/help.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/cli/commands.h"

namespace understudy {
namespace {

constexpr size_t kHelpColumn = 32;

std::string Row(std::string left, std::string_view right) {
  left.resize(std::max(left.size() + 1, kHelpColumn), ' ');
  return Cat("  ", left, right, "\n");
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
  if (is_main) {
    help += "  understudy [OPTIONS] --channel FILE [-- EXTRA_ARG...]\n\nCommands:\n";
    for (const Command& other : AllCommands()) {
      if (!other.name.empty()) help += Row(std::string(other.name), other.summary);
    }
  }
  std::vector<std::string_view> groups{Option().group};
  for (const Option& option : command.options) {
    if (!IsAmong(option.group, groups)) groups.push_back(option.group);
  }
  for (const std::string_view group : groups) {
    if (group == kRare) continue;
    help += Cat("\n", group, ":\n");
    for (const Option& option : command.options) {
      if (option.group == group)
        help += Row(Cat("--", option.name, " ", option.value), option.help);
    }
    if (group == groups.front()) help += Row("-h, --help", "Show this");
  }
  if (IsAmong(kRare, groups))
    help +=
        "\nTimeouts, limits and other rare options are in the manual: understudy manual | man -l "
        "-\n";
  if (is_main)
    help += "Durations are written 500ms, 10s or 5m, and 0 turns a timeout off; sizes 64MiB.\n";
  return help;
}

}  // namespace understudy
