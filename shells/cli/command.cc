#include "shells/cli/command.h"

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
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

}  // namespace understudy
