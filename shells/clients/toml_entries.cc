// Codex reads TOML 1.1, in which an inline table may span lines.
#define TOML_ENABLE_UNRELEASED_FEATURES 1
#include <toml++/toml.h>

#include <algorithm>
#include <map>

#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/clients/entry.h"

namespace understudy {
namespace {

void ReadSurroundings(const toml::table& server, Entry& entry) {
  entry.section = "mcp_servers";
  entry.folder = server["cwd"].value_or("");
  entry.disabled = !server["enabled"].value_or(true);
  for (const char* key : {"environment_id", "experimental_environment"}) {
    if (server[key].value_or(std::string("local")) != "local")
      entry.elsewhere = "Codex runs it in another environment (environment_id)";
  }
  if (const toml::array* names = server["env_vars"].as_array()) {
    for (const toml::node& name : *names)
      entry.passed_variables.push_back(name.value_or(name.at_path("name").value_or(std::string())));
  }
  if (const toml::table* variables = server["env"].as_table()) {
    for (const auto& [name, value] : *variables)
      entry.environment.emplace_back(name.str(), value.value_or(std::string()));
  }
}

// Codex takes it with a URL or a command. For some others, it would not start at all.
bool IsHarmlessInToml(std::string_view key) {
  return IsAmong(key, {"default_tools_approval_mode", "disabled_tools", "enabled", "enabled_tools",
                       "required", "startup_timeout_ms", "startup_timeout_sec",
                       "supports_parallel_tool_calls", "tool_timeout_sec", "tools"});
}

bool IsOurList(const toml::node& variables) {
  const toml::array* names = variables.as_array();
  return names != nullptr &&
         std::equal(names->begin(), names->end(), kNetworkVariables.begin(),
                    kNetworkVariables.end(), [](const toml::node& name, std::string_view ours) {
                      return name.value_or(std::string()) == ours;
                    });
}

class EntryReader {
 public:
  explicit EntryReader(std::string_view text) : text_(text) {
    for (size_t at = text.starts_with(kByteOrderMark) ? kByteOrderMark.size() : 0; at < text.size();
         ++at) {
      if ((static_cast<unsigned char>(text[at]) & 0xC0U) != 0x80U) characters_.push_back(at);
      if (text[at] == '\n') lines_.push_back(characters_.size());
    }
    characters_.push_back(text.size());
  }

  // `is_inline` says that the table's members stand between braces.
  Entry Read(std::string_view name, const toml::table& table, bool is_inline) const {
    Entry entry;
    entry.name = name;
    ReadSurroundings(table, entry);
    ReadRemote(table, entry.remote);
    if (is_inline) entry.remote.is_editable = false;
    const auto command = table.find("command");
    if (command == table.end() || !command->second.is_string()) {
      entry.obstacle = command == table.end() ? kNoCommand : kOddShape;
      return entry;
    }
    entry.command = WordOf(command->second);
    // What stands before the key is its indentation, and the rest of a dotted key.
    const size_t key = OffsetOf(command->first.source().begin);
    const size_t start = MemberStart(key, is_inline);
    const std::string_view before = text_.substr(start, key - start);
    entry.vacancy = is_inline
                        ? Entry::Vacancy{entry.command->end, Cat(", ", Trim(before), "args = ")}
                        : VacancyBelow(start, entry.command->end, before);
    if (const auto arguments = table.find("args"); arguments != table.end()) {
      ReadList(arguments->first, arguments->second, is_inline, entry);
    }
    return entry;
  }

 private:
  void ReadRemote(const toml::table& table, Entry::Remote& remote) const {
    const bool is_remote = !table.contains("command");
    remote.joint = " = ";
    for (const auto& [key, value] : table) {
      const size_t begin = OffsetOf(key.source().begin);
      const Entry::Range range{begin, begin + key.length()};
      const bool is_bare = text_.substr(begin).starts_with(key.str());
      if (key == (is_remote ? "url" : "command") && value.is_string()) {
        remote.key = range;
        remote.separator = BreakBefore(text_, begin);
        if (!is_bare || remote.separator.empty()) remote.is_editable = false;
        if (is_remote) remote.url = WordOf(value);
      } else if (!is_remote && (key == "args" || (key == "env_vars" && IsOurList(value)))) {
        remote.list_end = std::max(remote.list_end, OffsetOf(value.source().end));
      } else if (key == (is_remote ? "http_headers" : "env") && value.is_table()) {
        remote.headers_key = range;
        if (!is_bare || !(value.as_table()->is_inline() || text_[range.end] == ']'))
          remote.is_editable = false;
        for (const auto& [name, header] : *value.as_table())
          remote.headers.emplace_back(name.str(), header.value_or(std::string()));
      } else if (is_remote ? !IsHarmlessInToml(key.str())
                           : IsAmong(key.str(), {"cwd", "env_vars"})) {
        remote.other_member = key.str();
      }
    }
    if (const auto variable = table["bearer_token_env_var"].value<std::string>())
      remote.credentials = {"--header", Cat("Authorization: Bearer ${", *variable, "}")};
    if (const toml::table* headers = table["env_http_headers"].as_table()) {
      for (const auto& [name, variable] : *headers)
        remote.optional_headers.emplace_back(name.str(), variable.value_or(std::string()));
    }
  }

  // toml++ counts columns in code points, from 1.
  size_t OffsetOf(toml::source_position position) const {
    return characters_.at(lines_.at(position.line - 1) + position.column - 1);
  }

  size_t MemberStart(size_t key, bool is_inline) const {
    return std::max<size_t>(text_.find_last_of(is_inline ? "{,\n" : "\n", key) + 1, characters_[0]);
  }

  // A line of its own, under the one from `start` that holds `at`.
  Entry::Vacancy VacancyBelow(size_t start, size_t at, std::string_view before) const {
    const size_t end = std::min(text_.find_first_of("\r\n", at), text_.size());
    const bool has_returns =
        text_.substr(end).starts_with('\r') || BreakBefore(text_, start).starts_with('\r');
    return {end, Cat(has_returns ? "\r\n" : "\n", before, "args = ")};
  }

  Entry::Word WordOf(const toml::node& string) const {
    const size_t begin = OffsetOf(string.source().begin);
    const char quote = text_[begin];
    const std::string triple(3, quote);
    const std::string_view delimiter =
        std::string_view(triple).substr(0, text_.substr(begin).starts_with(triple) ? 3 : 1);
    size_t end = begin + delimiter.size();
    while (end < text_.size() && !text_.substr(end).starts_with(delimiter))
      end += quote == '"' && text_[end] == '\\' ? 2 : 1;
    // Quotes just before a closing three belong to the string.
    end = delimiter.size() == 1 ? end + 1 : text_.find_first_not_of(quote, end);
    return {{begin, std::min(end, text_.size())}, string.as_string()->get()};
  }

  void ReadList(const toml::key& key, const toml::node& value, bool is_inline, Entry& entry) const {
    const toml::array* array = value.as_array();
    if (array == nullptr || !std::all_of(array->begin(), array->end(),
                                         [](const toml::node& word) { return word.is_string(); })) {
      entry.obstacle = kOddShape;
      return;
    }
    entry.list = Entry::List{OffsetOf(array->source().begin), {}, std::nullopt};
    Entry::List& list = *entry.list;
    for (const toml::node& word : *array) list.words.push_back(WordOf(word));

    const size_t start = MemberStart(OffsetOf(key.source().begin), is_inline);
    const size_t close =
        text_.find_first_not_of(' ', list.words.empty() ? list.open + 1 : list.words.back().end);
    if (start == characters_[0] || text_[close] != ']' || (is_inline && text_[start - 1] != ','))
      return;
    list.member =
        Entry::Range{start - (is_inline ? 1 : BreakBefore(text_, start).size()), close + 1};
  }

  std::string_view text_;
  std::vector<uint32_t> characters_;  // Where each begins.
  std::vector<size_t> lines_{0};      // The first character of each.
};

}  // namespace

absl::StatusOr<std::vector<Entry>> FindTomlEntries(std::string_view text) {
  toml::table root;
  try {
    root = toml::parse(text);
  } catch (const toml::parse_error& error) {
    return absl::InvalidArgumentError(Cat("parse error at line ", error.source().begin.line,
                                          ", column ", error.source().begin.column, ": ",
                                          error.description()));
  }
  const toml::table* servers = root["mcp_servers"].as_table();
  if (servers == nullptr) return std::vector<Entry>();

  std::map<toml::source_position, Entry> found;
  const EntryReader reader(text);
  for (const auto& [name, server] : *servers) {
    if (const toml::table* table = server.as_table())
      found[name.source().begin] =
          reader.Read(name.str(), *table, table->is_inline() || servers->is_inline());
  }
  std::vector<Entry> entries;
  entries.reserve(found.size());
  for (auto& [position, entry] : found) entries.push_back(std::move(entry));
  return entries;
}

}  // namespace understudy
