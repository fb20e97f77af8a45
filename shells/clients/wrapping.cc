#include "shells/clients/wrapping.h"

#include <algorithm>
#include <array>
#include <filesystem>

#include "absl/strings/str_join.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "shells/secrets/secrets.h"

namespace understudy {
namespace {

std::string_view TextOf(std::string_view text, Entry::Range range) {
  return text.substr(range.begin, range.end - range.begin);
}

TextEdit Insertion(size_t at, std::string text) { return {{at, at}, std::move(text)}; }

Change Skip(const Entry& entry, std::string_view why) {
  return {{}, entry.Words(), std::string(why)};
}

// A list with one word to a line goes on so.
std::string SeparatorFor(std::string_view text, const Entry::List& list) {
  const std::string_view line_break = BreakBefore(text, list.words[0].begin);
  return Cat(",", line_break.empty() ? " " : line_break);
}

// Some clients hand the command to a shell. understudy would take it all for a program's name.
bool IsShellLine(const std::string& command) {
  const size_t space = command.find(' ');
  if (space == std::string::npos) return false;
  if (command.find_first_of("/$\\") > space) return true;
  // A path may have a space in it, as in /opt/My Tools/server, unlike /usr/bin/node server.js.
  std::error_code ignored;
  return !std::filesystem::exists(command, ignored) &&
         (command.find(" -") != std::string::npos ||
          std::filesystem::is_regular_file(command.substr(0, space), ignored));
}

bool IsForWindows(const std::string& command) {
  const std::string lower = Lower(command);
  const auto ends_so = [&](std::string_view ending) { return lower.ends_with(ending); };
  return command.find('\\') != std::string::npos || command.find(":/") == 1 ||
         IsAmong(lower, {"cmd", "powershell", "wsl"}) ||
         std::ranges::any_of(std::array{".exe", ".cmd", ".bat", ".ps1"}, ends_so);
}

// Our program, its options and "--".
std::vector<std::string> Prefix(const Wrapper& wrapper, const std::string& name) {
  const std::vector<std::string> options = wrapper.options.value_or(std::vector<std::string>());
  std::vector<std::string> words{wrapper.program};
  const bool is_named = std::ranges::any_of(options, [](const std::string& word) {
    return word == "--name" || word.starts_with("--name=");
  });
  if (!is_named && !name.starts_with("--")) words.insert(words.end(), {"--name", name});
  words.insert(words.end(), options.begin(), options.end());
  words.emplace_back("--");
  return words;
}

// A JSON string is a TOML string too.
std::vector<std::string> Tokens(std::vector<std::string> words) {
  std::ranges::transform(words, words.begin(), Quote);
  return words;
}

// The "--" of a wrapped entry that has a command of its own after it; else null.
const Entry::Word* FindDashes(const Entry& entry) {
  for (size_t at = 0; entry.list && at + 1 < entry.list->words.size(); ++at) {
    const std::string& word = entry.list->words[at].value;
    if (word == "--channel" || word.starts_with("--channel=")) break;
    if (word == "--") return &entry.list->words[at];
  }
  return nullptr;
}

Change WrapAgain(std::string_view text, const Entry& entry, const Wrapper& wrapper) {
  if (!wrapper.options) return Skip(entry, "already wrapped");
  const Entry::Word* const dashes = FindDashes(entry);
  if (dashes == nullptr)
    return Skip(entry, "it names no command of its own; change its options by hand");
  const Entry::List& list = *entry.list;
  // Operators may know it by its name.
  const auto* const named =
      std::ranges::find(list.words.data(), dashes, "--name", &Entry::Word::value);
  Change change;
  change.words = Prefix(wrapper, dashes - named >= 2 ? named[1].value : entry.name);
  std::vector<std::string> tokens = Tokens(change.words);
  for (const auto* word = dashes + 1; word != list.words.data() + list.words.size(); ++word)
    change.words.push_back(word->value);
  if (change.words == entry.Words()) return Skip(entry, "already wrapped with those options");
  if (entry.command) {
    change.edits.push_back({*entry.command, tokens.front()});
    tokens.erase(tokens.begin());
  }
  change.edits.push_back(
      {{list.words[0].begin, dashes->end}, absl::StrJoin(tokens, SeparatorFor(text, list))});
  return change;
}

std::string KeyFor(const Entry::Remote& remote, std::string_view json_name,
                   std::string_view toml_name) {
  return remote.joint == ": " ? Quote(json_name) : std::string(toml_name);
}

Change WrapRemote(std::string_view text, const Entry& entry, const Wrapper& wrapper) {
  const Entry::Remote& remote = entry.remote;
  const Entry::Word& url = remote.url.value();
  if (const std::string why = WhyNotSpoken(entry); !why.empty()) return Skip(entry, why);
  if (!remote.other_member.empty())
    return Skip(entry, Cat("it is remote, and its ", remote.other_member,
                           " may not work with a command; write the entry by hand"));
  if (!remote.is_editable || (remote.type && remote.type->value == "remote"))
    return Skip(entry, "it is remote, and in a shape that wrap does not edit; write it by hand");
  if (const std::string why = wrapper.why_unusable(entry); !why.empty()) return Skip(entry, why);
  if (!wrapper.takes_remote) return Skip(entry, "it is remote; add --remote");
  Change change;
  change.words = Prefix(wrapper, entry.name);
  change.words.pop_back();
  const bool has_odd_type = remote.type && remote.type->value != "http";
  if (remote.url_name != "url" || has_odd_type)
    change.words.insert(
        change.words.end(),
        {"--wrapped-from", Cat(remote.url_name, has_odd_type ? ":" + remote.type->value : "")});
  for (const auto& [name, value] : remote.headers)
    change.words.insert(change.words.end(), {"--header", name});
  change.words.emplace_back("--url");
  std::vector<std::string> tokens = Tokens({change.words.begin() + 1, change.words.end()});
  tokens.emplace_back(TextOf(text, url));
  change.words.push_back(url.value);
  // What stood between the key and its value stays.
  change.edits = {
      {remote.key, KeyFor(remote, "command", "command")},
      {url, Cat(Quote(wrapper.program), remote.separator, KeyFor(remote, "args", "args"),
                remote.joint, "[", absl::StrJoin(tokens, ", "), "]")}};
  if (entry.section == "mcp_servers")
    change.edits.back().text +=
        Cat(remote.separator, "env_vars = [",
            absl::StrJoin(Tokens({kNetworkVariables.begin(), kNetworkVariables.end()}), ", "), "]");
  if (remote.type) change.edits.push_back({*remote.type, Quote("stdio")});
  if (remote.headers_key)
    change.edits.push_back({*remote.headers_key, KeyFor(remote, "env", "env")});
  return change;
}

// Whether its arguments and variables are as WrapRemote leaves them.
bool IsWrappedRemote(std::string_view text, const Entry& entry) {
  const Entry::Remote& remote = entry.remote;
  const std::vector<std::string> words = entry.Words();
  if (!entry.command || words.size() < 3 || words.end()[-2] != "--url" ||
      remote.list_end < entry.list->open || entry.list->open < entry.command->end ||
      !remote.other_member.empty() || !remote.is_editable)
    return false;
  std::vector<std::string> headers;
  for (size_t at = 1; at < words.size(); ++at) {
    if (words[at].starts_with("--header"))
      headers.push_back(words[at] == "--header" ? words[at + 1] : "");
  }
  std::vector<std::string> variables;
  for (const auto& [name, value] : remote.headers) variables.push_back(name);
  // A comment or another member among ours would be lost.
  const auto holds_only_a_key = [&](Entry::Range gap) {
    return TextOf(text, gap).find_first_of("#/") == std::string_view::npos &&
           std::ranges::count(TextOf(text, gap), '=') <= 1;
  };
  return std::ranges::is_permutation(headers, variables) &&
         holds_only_a_key({entry.command->end, entry.list->open}) &&
         holds_only_a_key({entry.list->words.back().end, remote.list_end});
}

Change UnwrapRemote(std::string_view text, const Entry& entry) {
  const Entry::Remote& remote = entry.remote;
  const std::vector<std::string> words = entry.Words();
  const auto note = std::ranges::find(words, "--wrapped-from");
  const std::vector<std::string_view> was =
      Split(note != words.end() && !note[1].empty() ? std::string_view(note[1]) : "url", ':');
  Change change;
  change.edits = {{remote.key, KeyFor(remote, was[0], "url")},
                  {{entry.command->begin, remote.list_end},
                   std::string(TextOf(text, entry.list->words.back()))}};
  if (remote.type) change.edits.push_back({*remote.type, Quote(was.size() > 1 ? was[1] : "http")});
  if (remote.headers_key)
    change.edits.push_back({*remote.headers_key, KeyFor(remote, "headers", "http_headers")});
  return change;
}

std::string Marked(std::string_view mark, std::vector<std::string> words) {
  const Secrets secrets(words, {});
  for (std::string& word : words) word = Quote(secrets.Mask(word));
  return Cat(mark, Printable(absl::StrJoin(words, " ")), "\n");
}

}  // namespace

absl::StatusOr<std::vector<Entry>> FindEntries(std::string_view text, Syntax syntax) {
  return syntax == Syntax::kToml ? FindTomlEntries(text) : FindJsonEntries(text);
}

bool IsWrapped(const Entry& entry, const std::string& program) {
  const std::vector<std::string> words = entry.Words();
  return !words.empty() &&
         (words[0] == program || words[0] == "understudy" || words[0].ends_with("/understudy"));
}

std::string_view WhyNotRunHere(const Entry& entry) {
  const std::vector<std::string> words = entry.Words();
  return !words.empty() && IsForWindows(words[0]) ? "its command is one for Windows"
                                                  : entry.elsewhere;
}

std::string WhyNotSpoken(const Entry& entry) {
  const Entry::Remote& remote = entry.remote;
  if (remote.type &&
      !IsAmong(remote.type->value, {"http", "remote", "streamable-http", "streamableHttp"}))
    return Cat("its type is '", remote.type->value, "', not 'http'");
  const std::string& url = remote.url.value().value;
  const std::string path = url.substr(0, url.find('?'));
  return path.ends_with("/sse") || path.ends_with("/sse/")
             ? "it seems to use the old transport, HTTP+SSE"
             : "";
}

Change Wrap(std::string_view text, const Entry& entry, const Wrapper& wrapper) {
  const std::vector<std::string> original = entry.Words();
  if (entry.remote.url) return WrapRemote(text, entry, wrapper);
  if (!entry.obstacle.empty()) return Skip(entry, entry.obstacle);
  if (original.empty() || original[0].empty()) return Skip(entry, kNoCommand);
  if (IsWrapped(entry, wrapper.program)) return WrapAgain(text, entry, wrapper);
  if (const std::string_view why = WhyNotRunHere(entry); !why.empty()) return Skip(entry, why);
  if (entry.debugged)
    return Skip(entry, "VS Code must start it itself to attach the debugger (dev.debug)");
  if (IsShellLine(original[0]))
    return Skip(entry,
                "its command is a whole command line; split it into a program and arguments");

  Change change;
  change.words = Prefix(wrapper, entry.name);
  std::vector<std::string> tokens = Tokens(change.words);
  change.words.insert(change.words.end(), original.begin(), original.end());
  if (entry.command) {
    change.edits.push_back({*entry.command, tokens.front()});
    tokens.erase(tokens.begin());
    tokens.emplace_back(TextOf(text, *entry.command));
  }
  if (!entry.list) {
    change.edits.push_back(Insertion(
        entry.vacancy.at, Cat(entry.vacancy.lead, "[ ", absl::StrJoin(tokens, ", "), " ]")));
  } else if (entry.list->words.empty()) {
    change.edits.push_back(Insertion(entry.list->open + 1, absl::StrJoin(tokens, ", ")));
  } else {
    const std::string separator = SeparatorFor(text, *entry.list);
    change.edits.push_back(
        Insertion(entry.list->words[0].begin, absl::StrJoin(tokens, separator) + separator));
  }
  return change;
}

Change Unwrap(std::string_view text, const Entry& entry, const std::string& program) {
  if (!entry.obstacle.empty()) return Skip(entry, entry.obstacle);
  if (!IsWrapped(entry, program) || !entry.list) return Skip(entry, "not wrapped");
  const Entry::List& list = *entry.list;
  const Entry::Word* const dashes = FindDashes(entry);
  if (dashes == nullptr && IsWrappedRemote(text, entry)) return UnwrapRemote(text, entry);
  if (dashes == nullptr) return Skip(entry, "it names no command of its own to go back to");

  Change change;
  const auto command = list.words.begin() + (dashes - list.words.data()) + 1;
  for (auto word = command; word != list.words.end(); ++word) change.words.push_back(word->value);
  const size_t first = list.words[0].begin;
  if (!entry.command) {
    change.edits.push_back({{first, command->begin}, ""});
    return change;
  }
  change.edits.push_back({*entry.command, std::string(TextOf(text, *command))});
  if (command + 1 != list.words.end()) {
    change.edits.push_back({{first, (command + 1)->begin}, ""});
  } else if (first > list.open + 1 && list.member) {
    change.edits.push_back({*list.member, ""});
  } else {
    // A formatter may have put a comma after the last word.
    const size_t next = text.find_first_not_of(" \t", command->end);
    change.edits.push_back({{first, text[next] == ',' ? next + 1 : command->end}, ""});
  }
  return change;
}

absl::StatusOr<std::string> ApplyChanges(std::string_view text, Syntax syntax,
                                         const std::vector<Change>& changes) {
  std::vector<TextEdit> edits;
  for (const Change& change : changes)
    edits.insert(edits.end(), change.edits.begin(), change.edits.end());
  std::ranges::stable_sort(edits, {}, &TextEdit::begin);
  std::string edited;
  size_t copied = 0;
  for (const TextEdit& edit : edits) {
    edited += Cat(TextOf(text, {copied, edit.begin}), edit.text);
    copied = edit.end;
  }
  edited += text.substr(copied);

  const absl::StatusOr<std::vector<Entry>> entries = FindEntries(edited, syntax);
  const auto is_as_meant = [](const Entry& entry, const Change& change) {
    return entry.Words() == change.words;
  };
  if (!entries.ok() ||
      !std::equal(entries->begin(), entries->end(), changes.begin(), changes.end(), is_as_meant)) {
    return absl::UnimplementedError(
        "its layout is one that cannot be edited safely; change it by hand");
  }
  return edited;
}

std::string ShowDifference(const Entry& entry, const Change& change) {
  if (change.edits.empty()) return {};
  return Marked("- ", entry.Words()) + Marked("+ ", change.words);
}

std::string YamlToPaste(const Wrapper& wrapper) {
  const std::vector<std::string> tokens = Tokens(Prefix(wrapper, "NAME"));
  return Cat("    command: ", tokens[0], "\n    args: [",
             absl::StrJoin(tokens.begin() + 1, tokens.end(), ", "), ", \"COMMAND\", \"ARG\"]\n");
}

}  // namespace understudy
