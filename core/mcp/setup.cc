#include "core/mcp/setup.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kLongestName = 200;
constexpr size_t kMostSettings = 65;  // One more than a session remembers.
constexpr size_t kWordsThatTell = 5;  // Of a statement.

constexpr auto kSetupVerbs = std::to_array<std::string_view>(
    {"use", "select", "switch", "set", "activate", "connect", "reconnect", "login", "logon",
     "signin", "authenticate", "begin", "navigate", "goto", "choose", "cd", "chdir"});

// After one of these, the words above are nouns: get_login_history, create_change_set.
constexpr auto kOrdinaryVerbs = std::to_array<std::string_view>(
    {"get",    "list",   "read",  "search", "find",   "show", "describe", "fetch",
     "check",  "create", "write", "add",    "update", "edit", "put",      "insert",
     "delete", "remove", "send",  "upload", "export", "run",  "execute"});

// open_project sets a session up, but open_nodes and change_title do not.
constexpr auto kPlaces = std::to_array<std::string_view>(
    {"session", "connection", "transaction", "database", "db", "project", "workspace", "directory",
     "dir", "browser", "page", "tab"});

bool NamesSql(std::string_view name) {
  return Lower(name.substr(0, kLongestName)).find("sql") != std::string::npos;
}

bool IsSetupVerb(std::string_view word, std::string_view next) {
  // These act on a page, a form or a table, and not on the session.
  if (IsAmong(next, {"option", "back", "forward", "file", "query", "rows"})) return false;
  return IsAmong(word, kSetupVerbs) || (IsAmong(word, {"log", "sign"}) && next == "in") ||
         (IsAmong(word, {"open", "change", "start", "new", "attach"}) && IsAmong(next, kPlaces));
}

std::string_view SkipComments(std::string_view sql) {
  for (sql = Trim(sql); sql.starts_with("--") || sql.starts_with('#') || sql.starts_with("/*");
       sql = Trim(sql)) {
    const std::string_view closer = sql.starts_with("/*") ? "*/" : "\n";
    const size_t end = sql.find(closer, closer.size());
    sql.remove_prefix(end == std::string_view::npos ? sql.size() : end + closer.size());
  }
  return sql;
}

// Takes the first statement off `sql`.
std::string_view TakeStatement(std::string_view& sql) {
  size_t end = 0;
  for (bool quoted = false; end < sql.size() && (quoted || sql[end] != ';'); ++end) {
    if (sql[end] == '\'') quoted = !quoted;
  }
  const std::string_view statement = sql.substr(0, end);
  sql = SkipComments(sql.substr(std::min(end + 1, sql.size())));
  return statement;
}

Words FirstWords(std::string_view statement) {
  Words words;
  for (statement = Trim(statement); !statement.empty() && words.size() < kWordsThatTell;) {
    const size_t end = std::clamp<size_t>(
        statement.find_first_of(words.empty() ? " \t\r\n`\"[@/" : " \t\r\n="), 1, kLongestName);
    words.push_back(Lower(statement.substr(0, end)));
    statement = Trim(statement.substr(words.back().size()));
  }
  return words;
}

// What a statement sets, if anything. `words` is not empty.
std::string SettingOf(Words words) {
  if (words.size() > 2 && words[0] == "set" && IsAmong(words[1], {"session", "local"}))
    words.erase(words.begin() + 1);
  const std::string second = words.size() > 1 ? words[1] : "";
  if (words[0] == "use" && !second.empty()) {
    const bool names_a_kind =
        words.size() > 2 && IsAmong(second, {"schema", "role", "warehouse", "catalog"});
    return names_a_kind ? Cat("USE ", second) : "USE";
  }
  if (words[0] == "set" && !second.empty()) return Cat("SET ", second);
  const bool begins = words[0] == "begin" || (words[0] == "start" && second == "transaction");
  return begins ? std::string(kBegin) : "";
}

bool EndsTransaction(const Words& words) {
  return IsAmong(words[0], {"commit", "rollback", "end"}) && !HasAnyOf(words, {"to", "chain"});
}

// set_variable(name, value) sets one thing for each name, and set_options(a, b) one for each
// argument.
std::vector<Setting> SettingsByArguments(const std::string& tool,
                                         const std::vector<JsonMember>& arguments) {
  std::vector<Setting> settings;
  for (const JsonMember& argument : arguments) {
    const std::string name = argument.name.String();
    if (arguments.size() > 1 && IsAmong(name, {"key", "name", "variable", "option", "setting"}))
      return {{tool, Cat("=", Abridge(argument.value.text(), kLongestName))}};
    if (settings.size() < kMostSettings)
      settings.push_back({tool, Cat(".", Abridge(name, kLongestName))});
  }
  return settings.empty() ? std::vector<Setting>{{tool, ""}} : settings;
}

}  // namespace

ToolName ToolName::Read(std::string_view name) {
  const Words words = WordsOf(name.substr(0, kLongestName));
  ToolName read;
  read.runs_sql = !HasAnyOf(words, {"search", "find"}) &&
                  (HasAnyOf(words, {"query", "run", "exec", "execute", "statement", "db",
                                    "database", "postgres"}) ||
                   std::ranges::any_of(words, NamesSql));
  for (size_t at = 0; at < words.size() && !IsAmong(words[at], kOrdinaryVerbs); ++at) {
    if (!IsSetupVerb(words[at], at + 1 < words.size() ? words[at + 1] : "")) continue;
    read.sets = words[at] == "set" ? Sets::kItsArguments : Sets::kOneThing;
    break;
  }
  return read;
}

bool ToolName::TakesSqlIn(std::string_view argument) const {
  return NamesSql(argument) || (runs_sql && IsAmong(argument, {"query", "queries", "statement",
                                                               "statements", "stmt", "q"}));
}

Setup SetupOfSql(std::string_view sql) {
  Setup setup;
  bool leading = true;
  for (sql = SkipComments(sql); !sql.empty() && setup.settings.size() < kMostSettings;) {
    const Words words = FirstWords(TakeStatement(sql));
    if (words.empty()) continue;
    if (EndsTransaction(words)) {
      const Setting begin{"", std::string(kBegin)};
      const auto first = setup.settings.begin();
      setup.leading -= std::count(first, first + static_cast<ptrdiff_t>(setup.leading), begin);
      setup.ends_transaction = true;
      std::erase(setup.settings, begin);
    }
    std::string what = SettingOf(words);
    leading = leading && !what.empty();
    setup.leading += leading ? 1 : 0;
    if (!what.empty()) setup.settings.push_back({"", std::move(what)});
  }
  return setup;
}

Setup SetupOf(const Frame& call, ToolName name) {
  // Most calls are settled here, without a walk over their arguments.
  const std::string_view params = call->body.text();
  if (name.sets == ToolName::Sets::kNothing && !name.runs_sql &&
      params.find("ql") == std::string_view::npos && params.find("QL") == std::string_view::npos) {
    return {};
  }
  const std::vector<JsonMember> arguments = call->body["arguments"].Members();
  const auto tool = [&] { return Abridge(call->tool, kLongestName); };
  if (name.sets != ToolName::Sets::kNothing) {
    Setup setup;
    if (name.sets == ToolName::Sets::kOneThing) {
      setup.settings.emplace_back().tool = tool();
    } else {
      setup.settings = SettingsByArguments(tool(), arguments);
    }
    setup.leading = setup.settings.size();
    return setup;
  }
  for (const JsonMember& argument : arguments) {
    if (!name.TakesSqlIn(argument.name.String())) continue;
    std::string sql = argument.value.String();
    for (const JsonView statement : argument.value.Elements()) sql += statement.String() + "\n;";
    Setup setup = SetupOfSql(sql);
    for (Setting& setting : setup.settings) setting.tool = tool();
    if (!setup.empty()) return setup;
  }
  return {};
}

}  // namespace understudy
