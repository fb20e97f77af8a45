// The description of a command. Parsing, --help, the manual page and the shell completions are all
// made from it, so they cannot drift apart.
#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace understudy {

inline constexpr int kExitDone = 0;
inline constexpr int kExitFailed = 1;
inline constexpr int kExitUsage = 2;
inline constexpr int kExitCannotExecute = 127;

struct Option {
  std::string_view name;   // Without its dashes.
  std::string_view value;  // Such as "FILE", or "a|b" for a choice. Empty for a flag.
  std::string_view help;
  std::string_view group = "Options";  // Its heading in the help.
  char letter = 0;                     // Of its short form.
};

inline constexpr std::string_view kRare = "Rarely needed";

inline constexpr Option kJsonOption{"json", "", "Print JSON"};

struct Arguments {
  // Empty if there is none.
  std::string FirstOperand() const { return operands.empty() ? "" : operands[0]; }
  bool Has(std::string_view option) const { return options.contains(option); }

  // The last value given.
  std::string Value(std::string_view option, std::string_view otherwise = "") const;
  std::vector<std::string> Values(std::string_view option) const;

  std::map<std::string_view, std::vector<std::string>> options;  // A flag's value is "true".
  std::vector<std::string> operands;
  std::vector<std::string> rest;  // What follows "--".
  bool has_dashes = false;
  std::vector<std::string> words = {};  // All of these, as they were given.
};

struct Command {
  static constexpr size_t kAnyNumber = SIZE_MAX;

  std::string_view name;   // Such as "trace show"; empty for supervising.
  std::string_view usage;  // What follows the name.
  std::string_view summary;
  std::vector<Option> options = {};
  size_t least_operands = 0;
  size_t most_operands = 0;
  bool takes_rest = false;
  // The options that its help shows, if not all.
  std::vector<std::string_view> featured = {};
  int (*run)(const Arguments&);
};

// `words` follow the command's name. Every command also takes --help. The error names the word
// that is wrong.
absl::StatusOr<Arguments> Parse(const Command& command, const std::vector<std::string>& words);

// Such as "; did you mean 'status'?", if one of `known` is close to `word`. Else empty.
std::string Suggest(std::string_view word, const std::vector<std::string>& known);

// Such as "--tail: expected a number, but got 'x'".
absl::Status WrongValue(std::string_view option, std::string_view expected, std::string_view value);

// Print one line to stderr, with control characters escaped, and return the exit status.
int Complain(int exit_status, std::string_view message);
int Complain(int exit_status, const absl::Status& status);

// An invalid argument is wrong usage, and anything else a failure.
inline int ComplainByKind(const absl::Status& status) {
  return Complain(absl::IsInvalidArgument(status) ? kExitUsage : kExitFailed, status);
}

// Done, or failed with a complaint.
inline int Conclude(const absl::Status& status) {
  return status.ok() ? kExitDone : Complain(kExitFailed, status);
}

// Writes to stdout at once, so that a pipe sees each line as it happens. If that fails, the program
// says why and ends.
void Print(std::string_view text);

}  // namespace understudy
