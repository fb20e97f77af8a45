#include "core/base/words.h"

namespace understudy {
namespace {

char LowerByte(char byte) { return IsUpper(byte) ? static_cast<char>(byte - 'A' + 'a') : byte; }

bool StartsWord(std::string_view identifier, size_t at) {
  if (at == 0 || !IsLetterOrDigit(identifier[at - 1])) return true;
  if (!IsUpper(identifier[at])) return false;
  const char next = at + 1 < identifier.size() ? identifier[at + 1] : ' ';
  return !IsUpper(identifier[at - 1]) || (IsLetter(next) && !IsUpper(next));
}

}  // namespace

std::string Lower(std::string_view text) {
  std::string lower(text);
  std::transform(lower.begin(), lower.end(), lower.begin(), LowerByte);
  return lower;
}

std::vector<std::string> WordsOf(std::string_view identifier) {
  std::vector<std::string> words;
  for (size_t at = 0; at < identifier.size(); ++at) {
    if (!IsLetterOrDigit(identifier[at])) continue;
    if (StartsWord(identifier, at)) words.emplace_back();
    words.back() += LowerByte(identifier[at]);
  }
  return words;
}

}  // namespace understudy
