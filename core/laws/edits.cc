#include "core/laws/edits.h"

#include <algorithm>
#include <string_view>
#include <utility>
#include <vector>

namespace understudy::laws {
namespace {

struct Licence {
  std::vector<std::string_view> free_members;  // May be added, changed or removed.
  std::string_view growing_array;              // May gain elements at its end.
};

Licence LicenceFor(Method method, const Ledger& ledger) {
  switch (method) {
    case Method::kInitialize:
    case Method::kDiscover:
      return {{"listChanged"}, {}};
    case Method::kListenAcknowledged:
      return {{"toolsListChanged", "promptsListChanged", "resourcesListChanged"}, {}};
    case Method::kToolsList:
      return {{"ttlMs", "io.libmcp/effect", "understudy_notice"},
              ledger.has_agent_tools() ? "tools" : ""};
    case Method::kPromptsList:
    case Method::kResourcesList:
    case Method::kResourcesRead:
    case Method::kTemplatesList:
      return {{"ttlMs"}, {}};
    case Method::kToolsCall:
    case Method::kTasksResult:
      return ledger.settings.notices ? Licence{{"understudy_notice"}, "content"} : Licence{};
    case Method::kTasksList:
      return {{}, "tasks"};
    default:
      return {};
  }
}

std::vector<JsonMember> BoundMembers(JsonView object, const Licence& licence) {
  std::vector<JsonMember> members = object.Members();
  std::erase_if(members, [&](const JsonMember& member) {
    if ((member.name.Spells("_meta") || member.name.Spells("properties")) &&
        member.value.is_object()) {
      return BoundMembers(member.value, licence).empty();
    }
    return std::ranges::any_of(licence.free_members,
                               [&](std::string_view name) { return member.name.Spells(name); });
  });
  return members;
}

bool Same(JsonView original, JsonView passed, const Licence& licence, bool may_grow) {
  if (original.text() == passed.text()) return true;
  if (original.is_array() && passed.is_array()) {
    const std::vector<JsonView> before = original.Elements();
    std::vector<JsonView> after = passed.Elements();
    if (may_grow && after.size() > before.size()) after.resize(before.size());
    return std::ranges::equal(before, after, [&](JsonView left, JsonView right) {
      return Same(left, right, licence, /*may_grow=*/false);
    });
  }
  return original.is_object() && passed.is_object() &&
         std::ranges::equal(BoundMembers(original, licence), BoundMembers(passed, licence),
                            [&](const JsonMember& left, const JsonMember& right) {
                              return left.name.text() == right.name.text() &&
                                     Same(left.value, right.value, licence,
                                          left.name.Spells(licence.growing_array));
                            });
}

std::pair<std::string_view, std::string_view> Around(const Frame& frame, JsonView value) {
  const std::string_view text = frame.text().view();
  if (!value) return {text, {}};
  const auto begin = static_cast<size_t>(value.text().data() - text.data());
  return {text.substr(0, begin), text.substr(begin + value.text().size())};
}

}  // namespace

bool IsFaithful(const Frame& original, const Frame& passed, Method method, const Ledger& ledger) {
  if (original.text() == passed.text()) return true;
  const Licence licence = LicenceFor(method, ledger);
  if (licence.free_members.empty() && licence.growing_array.empty()) return false;
  return SameAround(original, original->body, passed, passed->body) &&
         Same(original->body, passed->body, licence, /*may_grow=*/false);
}

bool SameAround(const Frame& original, JsonView original_value, const Frame& passed,
                JsonView passed_value) {
  return Around(original, original_value) == Around(passed, passed_value);
}

}  // namespace understudy::laws
