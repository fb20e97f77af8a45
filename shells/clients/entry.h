// A server's entry in a client's configuration: where its words lie in the file, so that they can
// be changed and every other byte left alone.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"

namespace understudy {

struct Entry {
  struct Range {
    size_t begin = 0;
    size_t end = 0;
  };

  // A string, with its quotes.
  struct Word : Range {
    std::string value;
  };

  struct List {
    size_t open = 0;  // Of its bracket.
    std::vector<Word> words;
    // The whole member and what joins it to the one before; empty if it cannot be taken out so.
    std::optional<Range> member;
  };

  // Where a list of arguments would go, and what must come before its bracket.
  struct Vacancy {
    size_t at = 0;
    std::string lead;
  };

  // Its name, and its project if it is private to one.
  std::string Label() const { return project.empty() ? name : name + " (" + project + ")"; }
  // The program and its arguments.
  std::vector<std::string> Words() const {
    std::vector<std::string> words;
    if (command) words.push_back(command->value);
    for (size_t i = 0; list && i < list->words.size(); ++i) words.push_back(list->words[i].value);
    return words;
  }

  std::string name;
  std::optional<Word> command;  // Absent where the list starts with the program, as in opencode.
  std::optional<List> list;
  Vacancy vacancy;             // If there is a command and no list.
  std::string obstacle;        // Why it can be neither wrapped nor unwrapped, such as "remote".
  std::string_view elsewhere;  // Why its command is not run on this machine, if it is not.
  bool debugged = false;       // VS Code attaches a debugger to the program that it names.
  bool disabled = false;
  bool is_shadowed = false;                // A later key of the same name hides it from its client.
  std::vector<std::string> repeated_keys;  // Of which it has, or is, the last.

  // The members that wrapping a remote server rewrites, and that unwrapping puts back.
  struct Remote {
    std::optional<Word> url;
    std::string url_name = "url";  // Of that member.
    bool is_editable = true;
    Range key;            // Of its url, or else of its command.
    size_t list_end = 0;  // Past all that wrapping has put behind its command.
    std::optional<Word> type;
    std::optional<Range> headers_key;  // Or that of its env.
    std::vector<std::pair<std::string, std::string>> headers;
    // Options that give understudy the credentials which it names in other ways.
    std::vector<std::string> credentials;
    // With the variable that holds each. One that is not set is not sent.
    std::vector<std::pair<std::string, std::string>> optional_headers;
    // One that the entry could not keep: as a command if it is remote, or else as a URL.
    std::string other_member;
    std::string_view joint;  // Between a key and its value.
    std::string separator;   // Between two members.
  };
  Remote remote;

  // How the client starts it, with its variables unexpanded.
  std::string section;  // The key that it stands under, such as "mcpServers".
  std::string project;  // The folder of the project that it is private to, if any.
  std::string folder;
  std::string environment_file;
  std::vector<std::string> passed_variables;
  std::vector<std::pair<std::string, std::optional<std::string>>> environment;  // No value unsets.
};

// In the order of the file. The error of text that does not parse gives the line and column.
absl::StatusOr<std::vector<Entry>> FindJsonEntries(std::string_view text);
absl::StatusOr<std::vector<Entry>> FindTomlEntries(std::string_view text);

// Whether Gemini CLI's settings do.
bool TurnsSandboxOn(std::string_view text);

// The line break and the indentation before `at`; empty if anything else precedes it on its line.
inline std::string_view BreakBefore(std::string_view text, size_t at) {
  const std::string_view before = text.substr(0, at);
  const size_t last = before.find_last_not_of(" \t");
  if (last == std::string_view::npos || before[last] != '\n') return {};
  return before.substr(last > 0 && before[last - 1] == '\r' ? last - 1 : last);
}

// Codex reaches a URL with these, but gives a command only the variables that its entry names.
inline constexpr std::array<std::string_view, 10> kNetworkVariables{
    "https_proxy", "HTTPS_PROXY", "http_proxy", "HTTP_PROXY",   "all_proxy",
    "ALL_PROXY",   "no_proxy",    "NO_PROXY",   "SSL_CERT_DIR", "NODE_EXTRA_CA_CERTS"};

inline constexpr std::string_view kNoCommand = "it has no command";
inline constexpr std::string_view kInGeminisSandbox = "Gemini CLI runs it inside its sandbox";
inline constexpr std::string_view kOddShape = "its command or arguments are not plain strings";

}  // namespace understudy
