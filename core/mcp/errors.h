// Where a server tells of its errors, for --restart-on.
#pragma once

#include <string_view>

#include "core/base/patterns.h"
#include "core/wire/frame.h"

namespace understudy {

// Whether `response` is a JSON-RPC error, or a tool's isError result, whose text has a match.
bool IsMatchingError(const Frame& response, const Patterns& patterns);
bool HasMatchingLine(std::string_view lines, const Patterns& patterns);

}  // namespace understudy
