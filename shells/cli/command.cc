#include "shells/cli/command.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <span>
#include <system_error>

#include "core/base/text.h"

namespace understudy {
namespace {

// The letters that must be added, dropped, changed or swapped to make one of the other.
size_t EditDistance(std::string_view from, std::string_view to) {
  std::vector table(from.size() + 1, std::vector<size_t>(to.size() + 1));
  for (size_t i = 0; i <= from.size(); ++i) {
    for (size_t j = 0; j <= to.size(); ++j) {
      size_t& edits = table[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      edits = std::min({table[i - 1][j] + 1, table[i][j - 1] + 1,
                        table[i - 1][j - 1] + (from[i - 1] == to[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && from[i - 1] == to[j - 2] && from[i - 2] == to[j - 1])
        edits = std::min(edits, table[i - 2][j - 2] + 1);
    }
  }
  return table.back().back();
}

absl::Status CheckShape(const Command& command, const Arguments& arguments) {
  const std::string usage =
      Cat("; usage: understudy ", command.name, command.name.empty() ? "" : " ", command.usage);
  const auto wrong = [&](std::string_view what) {
    return absl::InvalidArgumentError(Cat(what, usage));
  };
  for (const auto& [name, values] : arguments.options) {
    for (const std::string& value : values) {
      if (value.starts_with("--"))
        return absl::InvalidArgumentError(
            Cat("--", name, " needs a value, but '", value, "' follows it"));
    }
  }
  // Past the first word too many, a dash is more likely to be the server's than ours.
  const size_t examined = std::min(arguments.operands.size(),
                                   std::min(command.most_operands, arguments.operands.size()) + 1);
  for (const std::string& operand : std::span(arguments.operands).first(examined)) {
    if (operand.size() > 1 && operand[0] == '-') {
      std::vector<std::string> names{"--help"};
      for (const Option& option : command.options) names.push_back(Cat("--", option.name));
      const std::string typed = operand.substr(0, operand.find('='));
      std::string hint = Suggest(typed, names);
      if (hint.empty()) hint = command.name.empty() ? "; see understudy help options" : usage;
      return absl::InvalidArgumentError(Cat("unknown option '", typed, "'", hint));
    }
  }
  if (arguments.operands.size() > command.most_operands) {
    const std::string& first = arguments.operands[command.most_operands];
    if (!command.takes_rest || arguments.has_dashes) return wrong(Cat("unexpected '", first, "'"));
    return absl::InvalidArgumentError(Cat(
        "unexpected '", first, "'; put -- before the server's command, as in: -- ", first, " ..."));
  }
  if (!command.takes_rest && !arguments.rest.empty()) return wrong("unexpected '--'");
  if (arguments.operands.size() < command.least_operands) return wrong("too few arguments");
  return absl::OkStatus();
}

}  // namespace

std::string Suggest(std::string_view word, const std::vector<std::string>& known) {
  constexpr size_t kLongestWord = 40;
  word = word.substr(0, kLongestWord);
  std::string suggestion;
  size_t fewest = word.size() < 6 ? 2 : 3;
  for (const std::string& each : known) {
    const size_t edits = word.size() > 3 && each.starts_with(word) ? 1 : EditDistance(word, each);
    if (edits >= fewest) continue;
    fewest = edits;
    suggestion = Cat("; did you mean '", each, "'?");
  }
  return suggestion;
}

std::string Arguments::Value(std::string_view option, std::string_view otherwise) const {
  return Has(option) ? options.at(option).back() : std::string(otherwise);
}

std::vector<std::string> Arguments::Values(std::string_view option) const {
  return Has(option) ? options.at(option) : std::vector<std::string>();
}

absl::Status WrongValue(std::string_view option, std::string_view expected,
                        std::string_view value) {
  return absl::InvalidArgumentError(
      Cat("--", option, ": expected ", expected, ", but got '", Abridge(value, 60), "'"));
}

int Complain(int exit_status, std::string_view message) {
  std::fputs(Cat("understudy: ", Printable(message), "\n").c_str(), stderr);
  return exit_status;
}

int Complain(int exit_status, const absl::Status& status) {
  return Complain(exit_status, std::string(status.message()));
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) == text.size() && std::fflush(stdout) == 0)
    return;
  std::_Exit(
      Complain(kExitFailed, "cannot write to stdout: " + std::generic_category().message(errno)));
}

absl::StatusOr<Arguments> Parse(const Command& command, const std::vector<std::string>& words) {
  Arguments arguments;
  arguments.words = words;
  const auto separator = std::find(words.begin(), words.end(), "--");
  arguments.has_dashes = separator != words.end();
  if (arguments.has_dashes) arguments.rest.assign(separator + 1, words.end());
  std::vector<std::string> reversed(std::make_reverse_iterator(separator), words.rend());

  if (!reversed.empty()) {
    CLI::App parser;
    parser.allow_extras();
    std::vector<CLI::Option*> parsed;
    for (const Option& option : command.options) {
      const std::string name =
          Cat(option.letter != 0 ? std::string{'-', option.letter, ','} : "", "--", option.name);
      parsed.push_back(
          option.value.empty()
              ? parser.add_flag(name)
              : parser.add_option(name)->type_name(std::string(option.value))->take_all());
    }
    try {
      parser.parse(reversed);
    } catch (const CLI::CallForHelp&) {
      arguments.options["help"] = {"true"};
      return arguments;
    } catch (const CLI::ParseError& error) {
      return absl::InvalidArgumentError(error.what());
    }
    for (size_t i = 0; i < parsed.size(); ++i) {
      if (parsed[i]->count() > 0) arguments.options[command.options[i].name] = parsed[i]->results();
    }
    arguments.operands = parser.remaining();
  }
  if (absl::Status shape = CheckShape(command, arguments); !shape.ok()) return shape;
  return arguments;
}

}  // namespace understudy
