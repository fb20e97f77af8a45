// Checks how strings, numbers and literals are spelled, converting nothing.
#pragma once

#include <string_view>

namespace understudy {

// Whether `token` is a string, number, true, false or null, as the standard spells them.
bool IsScalarToken(std::string_view token);

// Whether every backslash in `text` starts an escape that the standard has.
bool HasValidEscapes(std::string_view text);

}  // namespace understudy
