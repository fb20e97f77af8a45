#include <algorithm>

#include "core/base/text.h"
#include "core/json/view.h"
#include "shells/clients/entry.h"
#include "shells/config/lenient_json.h"

namespace understudy {
namespace {

class EntryFinder {
 public:
  // `strict` is `original` with its comments blanked.
  EntryFinder(std::string_view original, std::string_view strict)
      : original_(original), strict_(strict) {}

  std::vector<Entry> Find() && {
    const JsonView root(Trim(strict_));
    for (const JsonMember& member : root.Members()) {
      if (member.name.Spells("mcpServers") || member.name.Spells("servers") ||
          member.name.Spells("context_servers")) {
        AddAll(member.value);
      } else if (member.name.Spells("mcp")) {  // opencode; its second version nests them once more.
        const JsonView nested = member.value["servers"];
        AddAll(nested.is_object() && !nested["type"].is_string() ? nested : member.value);
      } else if (member.name.Spells(
                     "projects")) {  // Claude Code's private servers of each project.
        for (const JsonMember& project : member.value.Members())
          AddAll(project.value["mcpServers"]);
      }
    }
    return std::move(entries_);
  }

 private:
  Entry::Range RangeOf(JsonView value) const {
    const size_t begin = value.text().data() - strict_.data();
    return {begin, begin + value.text().size()};
  }

  void AddAll(JsonView servers) {
    for (const JsonMember& server : servers.Members()) {
      if (!server.value.is_object()) continue;
      Entry& entry = entries_.emplace_back();
      entry.name = server.name.String();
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
      // Clients take a number among the arguments, such as a port.
      if (!word.is_string() && !word.is_number()) entry.obstacle = kOddShape;
      entry.list->words.push_back(
          {RangeOf(word), word.is_string() ? word.String() : std::string(word.text())});
    }
  }

  // On a line of its own if the command has one, unless that would take a comment away from it.
  Entry::Vacancy VacancyAfter(const JsonMember& command) const {
    const size_t key = RangeOf(command.name).begin;
    const size_t end = RangeOf(command.value).end;
    const std::string_view indent =
        original_.substr(LineStart(original_, key), key - LineStart(original_, key));
    const std::string_view rest = Trim(original_.substr(end, LineEnd(original_, end) - end));
    const bool own_line = Trim(indent).empty() && (rest.empty() || rest == ",");
    return {end, Cat(",", own_line ? Cat(LineBreak(original_), indent) : " ", R"("args": )")};
  }

  std::string_view original_;
  std::string_view strict_;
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

}  // namespace understudy
