#include "shells/testing/scenario/words.h"

#include <algorithm>
#include <charconv>

#include "core/json/view.h"

namespace understudy::scenario {

std::string Words::Take() {
  size_t length = 0;
  while (length < rest_.size() && rest_[length] != ' ') {
    length += rest_[length] == '"' ? StringTokenLength(rest_.substr(length)) : 1;
  }
  std::string word(rest_.substr(0, length));
  Skip(length);
  return word;
}

bool Words::Take(std::string_view phrase) {
  if (!rest_.starts_with(phrase)) return false;
  if (rest_.size() > phrase.size() && rest_[phrase.size()] != ' ') return false;
  Skip(phrase.size());
  return true;
}

std::pair<std::string, std::string> Words::TakeAssignment() {
  const std::string word = Take();
  const size_t equals = word.find('=');
  return {word.substr(0, equals), equals == std::string::npos ? "" : word.substr(equals + 1)};
}

void Words::Skip(size_t length) { rest_.remove_prefix(std::min(length + 1, rest_.size())); }

int ToNumber(std::string_view text) {
  int number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace understudy::scenario
