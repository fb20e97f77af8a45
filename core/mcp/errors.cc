#include "core/mcp/errors.h"

#include <algorithm>

#include "core/base/text.h"

namespace understudy {

bool IsMatchingError(const Frame& response, const Patterns& patterns) {
  if (patterns.empty()) return false;
  const auto matches = [&](JsonView text) { return HasMatchingLine(text.String(), patterns); };
  if (response->kind == FrameKind::kError)
    return matches(response->body["message"]) || matches(response->body["data"]);
  return response->is_error.is_true() &&
         std::ranges::any_of(response->body["content"].Elements(),
                             [&](JsonView block) { return matches(block["text"]); });
}

bool HasMatchingLine(std::string_view lines, const Patterns& patterns) {
  return !patterns.empty() && std::ranges::any_of(Lines(lines), [&](std::string_view line) {
    return patterns.FoundIn(line.substr(0, line.size() - (line.ends_with('\r') ? 1 : 0)));
  });
}

}  // namespace understudy
