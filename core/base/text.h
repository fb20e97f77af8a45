// Joining, cutting and cleaning text. Nothing here depends on the locale.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <vector>

namespace understudy {

inline constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline void AppendPiece(std::string& text, std::string_view piece) { text += piece; }
void AppendPiece(std::string& text, std::integral auto number) { text += std::to_string(number); }

// Joins strings and integers. Debian's absl::StrCat takes no std::string_view.
template <typename... Pieces>
std::string Cat(const Pieces&... pieces) {
  std::string text;
  (AppendPiece(text, pieces), ...);
  return text;
}

// "1 call", "2 calls".
std::string Count(size_t count, std::string_view noun);

constexpr bool IsSpace(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\r' || byte == '\n';
}

constexpr bool IsDigit(char byte) { return byte >= '0' && byte <= '9'; }

// As ==, for the path of every call: a constant `word` is compared in place, with no call of
// memcmp.
[[gnu::always_inline]] inline bool IsWord(std::string_view text, std::string_view word) {
  return text.size() == word.size() && __builtin_memcmp(text.data(), word.data(), word.size()) == 0;
}

constexpr std::string_view TrimEnd(std::string_view text) {
  while (!text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

constexpr std::string_view Trim(std::string_view text) {
  while (!text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  return TrimEnd(text);
}

// The pieces of `text` between separators. Text that is empty has none.
std::vector<std::string_view> Split(std::string_view text, char separator);

// Without their newlines.
inline std::vector<std::string_view> Lines(std::string_view text) {
  std::vector<std::string_view> lines = Split(text, '\n');
  if (text.ends_with('\n')) lines.pop_back();
  return lines;
}

// Replaces each maximal ill-formed sequence with U+FFFD, as the Unicode standard recommends.
std::string RepairUtf8(std::string_view text);

// The length of the terminal escape, such as a colour code or a title, that starts `text`; else 0.
size_t EscapeLength(std::string_view text);

// One line of valid UTF-8 that cannot steer a terminal: control characters become escapes.
std::string Printable(std::string_view text);

// At most `limit` bytes from the start of `text`, with "..." if more followed.
std::string Abridge(std::string_view text, size_t limit);

// The last lines of a program's output, within a fixed size.
class OutputTail {
 public:
  void Append(std::string_view output);

  // Valid UTF-8 without colour codes or a final newline.
  std::string Text() const;

  void Carry(auto& field) { field("bytes", bytes_); }
  bool operator==(const OutputTail&) const = default;

 private:
  std::string bytes_;
};

}  // namespace understudy
