#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/view.h"
#include "shells/clients/entry.h"
#include "shells/config/lenient_json.h"

namespace understudy {
namespace {

// As in a plugin's .mcp.json. Other settings have members named "command" too.
bool HasOnlyServers(JsonView root) {
  return std::ranges::all_of(root.Members(), [](const JsonMember& member) {
    return member.name.String().starts_with('$') || member.value["command"].is_string() ||
           member.value["url"].is_string() || member.value["httpUrl"].is_string() ||
           member.value["serverUrl"].is_string();
  });
}

bool HasSandbox(JsonView gemini_settings) {
  const auto is_on = [](JsonView value) {
    return value.is_true() || value["enabled"].is_true() ||
           !IsAmong(value.String(), {"", "0", "false"});
  };
  return is_on(gemini_settings["tools"]["sandbox"]) || is_on(gemini_settings["sandbox"]);
}

// Clients take a number for its digits, as with a port.
std::string WordIn(JsonView value) {
  return value.is_string() ? value.String() : std::string(value.text());
}

void ReadSurroundings(JsonView server, Entry& entry) {
  entry.folder = server["cwd"].String();
  entry.environment_file = server["envFile"].String();
  entry.disabled = server["disabled"].is_true() || server["enabled"].is_false();
  entry.debugged = server["dev"]["debug"].is_object() || server["dev"]["debug"].is_true();
  if (server["remote"].is_true()) entry.elsewhere = "Zed runs it on the remote machine";
  for (const JsonView variables :
       {server["env"], server["environment"], server["command"]["env"]}) {
    for (const auto& [name, value] : variables.Members()) {
      entry.environment.emplace_back(name.String(), std::nullopt);
      if (!value.is_null()) entry.environment.back().second = WordIn(value);
    }
  }
}

// It means the same to a client, whether the entry has a URL or a command.
bool IsHarmlessInJson(std::string_view key) {
  return IsAmong(
      key, {"alwaysAllow", "alwaysLoad", "autoApprove", "description", "disabled", "disabledTools",
            "enabled", "excludeTools", "gallery", "includeTools", "timeout", "trust", "version"});
}

// The place of the last member of each name, which is the one that clients keep.
std::map<std::string, size_t> LastPlaces(const std::vector<JsonMember>& members) {
  std::map<std::string, size_t> places;
  for (size_t at = 0; at < members.size(); ++at) places[members[at].name.String()] = at;
  return places;
}

void FindRepeatedKeys(JsonView object, std::vector<std::string>& repeated) {
  std::map<std::string, int> counts;
  for (const JsonMember& member : object.Members()) {
    if (++counts[member.name.String()] == 2) repeated.push_back(member.name.String());
  }
}

class EntryFinder {
 public:
  // `strict` is `original` with its comments blanked.
  EntryFinder(std::string_view original, std::string_view strict)
      : original_(original), strict_(strict) {}

  std::vector<Entry> Find() && {
    const JsonView root(Trim(strict_));
    if (HasOnlyServers(root)) {
      AddAll("mcpServers", root);
      return std::move(entries_);
    }
    sandboxed_ = HasSandbox(root);
    const std::vector<JsonMember> members = root.Members();
    const std::map<std::string, size_t> last = LastPlaces(members);
    for (const JsonMember& member : members) {
      const std::string key = member.name.String();
      is_in_shadow_ = &member != &members[last.at(key)];
      if (IsAmong(key, {"mcpServers", "servers", "context_servers"})) {
        AddAll(key, member.value);
      } else if (key.ends_with(".mcpServers") || key == "mcp.servers") {  // An editor's settings.
        AddAll(key.substr(key.rfind('.') + 1), member.value);
      } else if (key == "mcp") {  // opencode; its second version nests them once more.
        const JsonView nested = member.value["servers"];
        AddAll(key, nested.is_object() && !nested["type"].is_string() ? nested : member.value);
      } else if (key == "projects") {  // Claude Code's private servers of each project.
        for (const JsonMember& project : member.value.Members())
          AddAll("mcpServers", project.value["mcpServers"], project.name.String());
      }
    }
    return std::move(entries_);
  }

 private:
  Entry::Range RangeOf(JsonView value) const {
    const size_t begin = value.text().data() - strict_.data();
    return {begin, begin + value.text().size()};
  }

  void AddAll(const std::string& section, JsonView servers, const std::string& project = {}) {
    const std::vector<JsonMember> members = servers.Members();
    const std::map<std::string, size_t> last = LastPlaces(members);
    std::set<std::string> seen;
    for (const JsonMember& server : members) {
      if (!server.value.is_object()) continue;
      Entry& entry = entries_.emplace_back();
      entry.name = server.name.String();
      entry.is_shadowed = is_in_shadow_ || &server != &members[last.at(entry.name)];
      if (!seen.insert(entry.name).second) entry.repeated_keys.push_back(entry.name);
      for (const JsonView object : {server.value, server.value["env"], server.value["environment"],
                                    server.value["headers"]})
        FindRepeatedKeys(object, entry.repeated_keys);
      entry.section = section;
      entry.project = project;
      if (sandboxed_ && section == "mcpServers") entry.elsewhere = kInGeminisSandbox;
      ReadSurroundings(server.value, entry);
      ReadRemote(server.value, entry.remote);
      const JsonView command = server.value["command"];
      const JsonView type = server.value["type"];
      if (!command || (type.is_string() && !type.Spells("stdio") && !type.Spells("local"))) {
        entry.obstacle = kNoCommand;
      } else if (command.is_array()) {
        ReadList(command, entry);
      } else if (command.is_object()) {  // Older versions of Zed.
        ReadCommand(command, "path", entry);
      } else {
        ReadCommand(server.value, "command", entry);
      }
    }
  }

  void ReadRemote(JsonView server, Entry::Remote& remote) const {
    const bool is_remote = !server["command"];
    remote.joint = ": ";
    bool follows_command = false;
    for (const auto& [key, value] : server.Members()) {
      const std::string name = key.String();
      if (std::exchange(follows_command, name == "command") && name == "args") {
        remote.list_end = RangeOf(value).end;
      } else if ((is_remote ? IsAmong(name, {"url", "httpUrl", "serverUrl"}) : name == "command") &&
                 value.is_string()) {
        if (remote.url) remote.other_member = "second URL";
        if (is_remote) remote.url_name = name;
        remote.key = RangeOf(key);
        const std::string_view line_break = BreakBefore(original_, remote.key.begin);
        remote.separator = Cat(",", line_break.empty() ? " " : line_break);
        if (is_remote) remote.url = Entry::Word{RangeOf(value), value.String()};
      } else if (name == "type") {
        remote.type = Entry::Word{RangeOf(value), value.String()};
      } else if (name == (is_remote ? "headers" : "env")) {
        const std::vector<JsonMember> headers = value.Members();
        if (remote.headers_key ||
            std::ranges::any_of(headers, &JsonView::is_null, &JsonMember::value))
          remote.is_editable = false;
        remote.headers_key = RangeOf(key);
        for (const JsonMember& header : headers)
          remote.headers.emplace_back(header.name.String(), WordIn(header.value));
      } else if (is_remote ? !IsHarmlessInJson(name) : IsAmong(name, {"cwd", "envFile"})) {
        remote.other_member = name;
        if (name == "headersHelper") remote.credentials = {"--header-command", value.String()};
      }
    }
  }

  void ReadCommand(JsonView object, std::string_view key, Entry& entry) const {
    if (!object[key].is_string()) {
      entry.obstacle = kOddShape;
      return;
    }
    entry.command = Entry::Word{RangeOf(object[key]), object[key].String()};
    const std::vector<JsonMember> members = object.Members();
    for (size_t i = 0; i < members.size(); ++i) {
      if (members[i].name.Spells(key)) entry.vacancy = VacancyAfter(members[i]);
      if (!members[i].name.Spells("args")) continue;
      ReadList(members[i].value, entry);
      if (i == 0) continue;
      const Entry::Range member{RangeOf(members[i - 1].value).end, RangeOf(members[i].value).end};
      const auto part_of = [&](std::string_view text) {
        return text.substr(member.begin, member.end - member.begin);
      };
      if (part_of(original_) == part_of(strict_))
        entry.list->member = member;  // It holds no comment.
    }
  }

  void ReadList(JsonView array, Entry& entry) const {
    entry.list = Entry::List{RangeOf(array).begin, {}, std::nullopt};
    if (!array.is_array()) entry.obstacle = kOddShape;
    for (const JsonView word : array.Elements()) {
      if (!word.is_string() && !word.is_number()) entry.obstacle = kOddShape;
      entry.list->words.push_back({RangeOf(word), WordIn(word)});
    }
  }

  // On a line of its own if the command has one, unless that would take a comment away from it.
  Entry::Vacancy VacancyAfter(const JsonMember& command) const {
    const size_t end = RangeOf(command.value).end;
    const size_t next = original_.find_first_not_of(" \t,", end);
    const bool ends_line = next != std::string_view::npos && IsSpace(original_[next]);
    const std::string_view line_break = BreakBefore(original_, RangeOf(command.name).begin);
    return {end, Cat(",", ends_line && !line_break.empty() ? line_break : " ", R"("args": )")};
  }

  std::string_view original_;
  std::string_view strict_;
  bool sandboxed_ = false;
  bool is_in_shadow_ = false;
  std::vector<Entry> entries_;
};

}  // namespace

absl::StatusOr<std::vector<Entry>> FindJsonEntries(std::string_view text) {
  // Editors make the file before there is anything to put in it.
  if (Trim(text).empty()) return std::vector<Entry>();
  const absl::StatusOr<std::string> strict = ToStrictJson(text);
  if (!strict.ok()) return strict.status();
  return EntryFinder(text, *strict).Find();
}

bool TurnsSandboxOn(std::string_view text) {
  const std::string strict = ToStrictJson(text).value_or("");
  return HasSandbox(JsonView(Trim(strict)));
}

}  // namespace understudy
