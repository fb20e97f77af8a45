#include "core/mcp/setup.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy {
namespace {

using Words = std::vector<std::string>;

constexpr size_t kLongestName = 200;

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

// These excuse a tool, unless it acts on one of the things below.
constexpr auto kPlainVerbs = std::to_array<std::string_view>(
    {"get",    "list",   "read",   "search", "find", "create", "add",    "write", "edit", "move",
     "rename", "insert", "update", "patch",  "post", "delete", "remove", "drop",  "send", "echo"});
constexpr auto kPartsOfASession = std::to_array<std::string_view>(
    {"session", "connection", "transaction", "context", "credentials"});

std::optional<size_t> FindPlainVerb(const Words& words) {
  const auto verb = std::ranges::find_first_of(words, kPlainVerbs);
  if (verb == words.end() || std::find_first_of(verb, words.end(), kPartsOfASession.begin(),
                                                kPartsOfASession.end()) != words.end())
    return std::nullopt;
  return verb - words.begin();
}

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

bool BeginsTransaction(const Words& words) {
  return words[0] == "begin" || (words[0] == "start" && HasAnyOf(words, {"transaction"}));
}

bool EndsTransaction(const Words& words) {
  return IsAmong(words[0], {"commit", "rollback", "end"}) && !HasAnyOf(words, {"to", "chain"});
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
    read.begins_transaction =
        IsAmong(words[at], {"begin", "start", "open", "new"}) && HasAnyOf(words, {"transaction"});
    if (!read.begins_transaction)
      read.sets = words[at] == "set" ? Sets::kItsArguments : Sets::kOneThing;
    break;
  }
  read.ends_transaction =
      (!words.empty() && IsAmong(words.back(), {"commit", "rollback"})) ||
      (HasAnyOf(words, {"commit", "rollback", "abort", "end"}) && HasAnyOf(words, {"transaction"}));
  read.plain_verb_at = FindPlainVerb(words);
  return read;
}

bool ToolName::TakesSqlIn(std::string_view argument, bool writes) const {
  return NamesSql(argument) ||
         (runs_sql && writes &&
          IsAmong(argument, {"query", "queries", "statement", "statements", "stmt", "q"}));
}

Setup SetupOfSql(std::string_view sql) {
  Setup setup;
  bool in_routine = false;  // The body of a trigger or a procedure has an END of its own.
  for (sql = SkipComments(sql); !sql.empty();) {
    const Words words = FirstWords(TakeStatement(sql));
    if (words.empty()) continue;
    in_routine |= words[0] == "create" && HasAnyOf(words, {"trigger", "procedure", "function"});
    if (in_routine && !IsAmong(words[0], {"commit", "rollback"})) continue;
    if (words.size() > 1 && IsAmong(words[0], {"use", "set"})) setup.sign = Setup::Sign::kNamed;
    if (BeginsTransaction(words)) setup.begins_transaction = true;
    if (EndsTransaction(words)) {
      setup.ends_transaction = true;
      setup.begins_transaction = false;
    }
  }
  return setup;
}

bool IsBareUse(std::string_view text) {
  const Words words = text.size() <= kLongestName ? FirstWords(text) : Words();
  return words.size() == 2 && text.starts_with("USE ") && !text.ends_with(';');
}

Setup SetupOf(const Frame& call, const ToolName& name, bool writes) {
  if (name.sets != ToolName::Sets::kNothing) return {.sign = Setup::Sign::kNamed};
  if (name.begins_transaction || name.ends_transaction)
    return {.ends_transaction = name.ends_transaction,
            .begins_transaction = name.begins_transaction};
  // Most calls are settled here, without a walk over their arguments.
  const std::string_view params = call->body.text();
  const auto has = [&](std::string_view text) {
    return params.find(text) != std::string_view::npos;
  };
  const bool may_be_use = writes && params.size() <= 2 * kLongestName && has("\"USE ");
  if (!name.runs_sql && !may_be_use && !has("ql") && !has("QL")) return {};
  for (const JsonMember& argument : call->body["arguments"].Members()) {
    if (may_be_use && IsBareUse(argument.value.String())) return {.sign = Setup::Sign::kNamed};
    if (!name.TakesSqlIn(argument.name.String(), writes)) continue;
    std::string sql = argument.value.String();
    for (const JsonView statement : argument.value.Elements()) sql += statement.String() + "\n;";
    if (const Setup setup = SetupOfSql(sql); setup.is_evident()) return setup;
  }
  return {};
}

}  // namespace understudy
