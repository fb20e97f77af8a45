#include "core/json/scalars.h"

#include <algorithm>

#include "core/base/text.h"

namespace understudy {
namespace {

// simdjson's own checks of scalars convert them, and so refuse 1e400 and lone surrogates.
bool IsNumberToken(std::string_view token) {
  const auto take = [&](auto... choices) {
    const bool found = (token.starts_with(choices) || ...);
    if (found) token.remove_prefix(1);
    return found;
  };
  const auto take_digits = [&] {
    const size_t before = token.size();
    while (!token.empty() && IsDigit(token.front())) token.remove_prefix(1);
    return token.size() < before;
  };
  take('-');
  if (!take('0') && !take_digits()) return false;
  if (take('.') && !take_digits()) return false;
  if (take('e', 'E')) {
    take('+', '-');
    if (!take_digits()) return false;
  }
  return token.empty();
}

bool IsHexDigit(char byte) {
  return IsDigit(byte) || (byte >= 'a' && byte <= 'f') || (byte >= 'A' && byte <= 'F');
}

}  // namespace

bool IsScalarToken(std::string_view token) {
  if (token.starts_with('"')) return HasValidEscapes(token);
  return IsNumberToken(token) || token == "true" || token == "false" || token == "null";
}

bool HasValidEscapes(std::string_view text) {
  for (size_t at = text.find('\\'); at < text.size() - 1; at = text.find('\\', at + 2)) {
    if (text[at + 1] == 'u') {
      const std::string_view digits = text.substr(at + 2, 4);
      if (!std::all_of(digits.begin(), digits.end(), IsHexDigit)) return false;
    } else if (std::string_view(R"("\/bfnrt)").find(text[at + 1]) == std::string_view::npos) {
      return false;
    }
  }
  return true;
}

}  // namespace understudy
