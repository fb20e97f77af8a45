#include "core/laws/contracts.h"

#include <fnmatch.h>

#include <algorithm>
#include <optional>

#include "core/base/text.h"
#include "core/base/words.h"

namespace understudy::laws {
namespace {

constexpr size_t kMaxTools = 100'000;

bool Matches(const std::string& glob, const std::string& tool) {
  return glob == tool || fnmatch(glob.c_str(), tool.c_str(), 0) == 0;
}

bool AnyMatches(const std::vector<std::string>& globs, const std::string& tool) {
  return std::ranges::any_of(globs, [&](const std::string& glob) { return Matches(glob, tool); });
}

std::optional<Repeatable> Overridden(const std::string& tool, const ContractOverrides& overrides) {
  for (const std::string& glob : overrides.no_replay) {
    if (Matches(glob, tool) || Matches(Lower(Trim(glob)), Lower(Trim(tool))))
      return Repeatable::kNever;
  }
  if (AnyMatches(overrides.replay, tool)) return Repeatable::kFreely;
  for (const ContractOverrides::Journal& journal : overrides.journal) {
    if (Matches(journal.tool, tool)) return Repeatable::kFreely;
  }
  return std::nullopt;
}

bool HoldsReplayContract(JsonView value, std::string_view contract) {
  if (value["replayContract"].Spells(contract)) return true;
  for (const JsonMember& member : value.Members()) {
    if (HoldsReplayContract(member.value, contract)) return true;
  }
  return std::ranges::any_of(value.Elements(),
                             [&](JsonView child) { return HoldsReplayContract(child, contract); });
}

Repeatable Annotated(JsonView annotations) {
  if (HoldsReplayContract(annotations, "convergent")) return Repeatable::kFreely;
  if (HoldsReplayContract(annotations, "probe_required") ||
      HoldsReplayContract(annotations, "never_replay")) {
    return Repeatable::kNever;
  }
  if (annotations["readOnlyHint"].is_true()) return Repeatable::kFreely;
  return annotations["idempotentHint"].is_true() ? Repeatable::kUnlessOverlapped
                                                 : Repeatable::kNever;
}

bool IsSafeMethod(const Frame& request) {
  if (IsListing(request->method)) return !request->body["cursor"].is_string();
  switch (request->method) {
    case Method::kInitialize:
    case Method::kDiscover:
    case Method::kPing:
    case Method::kResourcesRead:
    case Method::kPromptsGet:
    case Method::kComplete:
    case Method::kSetLevel:
    case Method::kSubscribe:
    case Method::kUnsubscribe:
    case Method::kListen:
      return true;
    default:
      return false;
  }
}

}  // namespace

void Declarations::Learn(JsonView listing) {
  for (const JsonView declared : listing["tools"].Elements()) {
    overflowed_ = tools_.size() == kMaxTools;
    if (overflowed_) return;
    Tool& tool = tools_[declared["name"].String()];
    const JsonView annotations = declared["annotations"];
    const JsonView recovery = declared["_meta"]["io.libmcp/effect"]["recovery"];
    tool.read_only |= annotations["readOnlyHint"].is_true();
    tool.has_state |= static_cast<bool>(declared["_meta"]["io.libmcp/effect"]["state"]);
    tool.probed |= recovery ? recovery["kind"].Spells("probe_required")
                            : HoldsReplayContract(annotations, "probe_required");
    if (!recovery) {
      tool.repeatable = std::max(tool.repeatable, Annotated(annotations));
    } else if (recovery["kind"].Spells("replay_safe")) {
      tool.repeatable = Repeatable::kFreely;
    } else if (recovery["kind"].Spells("deduplicated")) {
      tool.deduplication_keys.insert(recovery["key"].String());
    }
  }
}

Repeatable Declarations::Judge(const Frame& request, const ContractOverrides& overrides) const {
  if (request->method != Method::kToolsCall) {
    return IsSafeMethod(request) ? Repeatable::kFreely : Repeatable::kNever;
  }
  if (const auto overridden = Overridden(request->tool, overrides)) return *overridden;
  if (overflowed_) return Repeatable::kFreely;
  const auto tool = tools_.find(request->tool);
  if (tool == tools_.end()) return Repeatable::kNever;
  for (const std::string& pointer : tool->second.deduplication_keys) {
    const JsonView key = request.root().At(pointer);
    if (key.is_string() || key.is_number()) return Repeatable::kFreely;
  }
  return tool->second.repeatable;
}

bool Declarations::TakesProbes(const Frame& request, const ContractOverrides& overrides) const {
  const auto tool = tools_.find(request->tool);
  return !Overridden(request->tool, overrides) &&
         (overflowed_ || (tool != tools_.end() && tool->second.probed));
}

bool Declarations::SurelyWrites(const Frame& request, const ContractOverrides& overrides) const {
  const auto tool = tools_.find(request->tool);
  return request->method == Method::kToolsCall && tool != tools_.end() && !tool->second.read_only &&
         tool->second.repeatable == Repeatable::kNever &&
         Judge(request, overrides) == Repeatable::kNever;
}

bool Declarations::IsUndeclaredWrite(const Frame& request,
                                     const ContractOverrides& overrides) const {
  const auto tool = tools_.find(request->tool);
  return request->method == Method::kToolsCall && tool != tools_.end() &&
         tool->second.IsUndeclaredWrite(tool->first, overrides);
}

bool Declarations::HasUndeclaredWrite(const ContractOverrides& overrides) const {
  return std::ranges::any_of(tools_, [&](const auto& tool) {
    return tool.second.IsUndeclaredWrite(tool.first, overrides);
  });
}

bool Declarations::Tool::IsUndeclaredWrite(const std::string& name,
                                           const ContractOverrides& overrides) const {
  const auto journals = [&](const auto& rule) { return Matches(rule.tool, name); };
  return !read_only && !has_state && std::ranges::none_of(overrides.journal, journals);
}

}  // namespace understudy::laws
