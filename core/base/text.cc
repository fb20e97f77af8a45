#include "core/base/text.h"

#include <algorithm>
#include <cstdint>

namespace understudy {
namespace {

constexpr size_t kTailBytes = 2000;

struct Sequence {
  size_t length;
  bool well_formed;
};

// Table 3-7 of the Unicode standard: the second byte's range depends on the first.
Sequence FirstSequence(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {1, true};
  if (lead < 0xC2 || lead > 0xF4) return {1, false};
  const size_t length = lead < 0xE0 ? 2 : (lead < 0xF0 ? 3 : 4);
  uint8_t low = lead == 0xE0 ? 0xA0 : (lead == 0xF0 ? 0x90 : 0x80);
  uint8_t high = lead == 0xED ? 0x9F : (lead == 0xF4 ? 0x8F : 0xBF);
  for (size_t i = 1; i < length; ++i) {
    if (i == text.size()) return {i, false};
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte < low || byte > high) return {i, false};
    low = 0x80;
    high = 0xBF;
  }
  return {length, true};
}

void AppendEscape(std::string& text, uint8_t code) {
  constexpr std::string_view kDigits = "0123456789abcdef";
  text += {'\\', 'x', kDigits[code / 16], kDigits[code % 16]};
}

std::string WithoutColour(std::string_view text) {
  std::string plain;
  while (!text.empty()) {
    const size_t escape = EscapeLength(text);
    if (escape == 0) plain += text[0];
    text.remove_prefix(std::max<size_t>(escape, 1));
  }
  return plain;
}

}  // namespace

std::string Count(size_t count, std::string_view noun) {
  return Cat(count, " ", noun, count == 1 ? "" : "s");
}

std::vector<std::string_view> Split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (size_t start = 0; !text.empty() && start <= text.size();) {
    pieces.push_back(text.substr(start, text.find(separator, start) - start));
    start += pieces.back().size() + 1;
  }
  return pieces;
}

std::string RepairUtf8(std::string_view text) {
  std::string repaired;
  repaired.reserve(text.size());
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    const Sequence sequence = FirstSequence(text.substr(at));
    if (!sequence.well_formed) {
      repaired.append(text.substr(copied, at - copied)).append("\xEF\xBF\xBD");
      copied = at + sequence.length;
    }
    at += sequence.length;
  }
  return repaired.append(text.substr(copied));
}

// ECMA-48 gives the forms.
size_t EscapeLength(std::string_view text) {
  if (text.size() < 2 || text[0] != '\x1b') return 0;
  if (text[1] == ']') {
    const size_t end = text.find_first_of("\a\x1b\n", 2);
    if (end == std::string_view::npos) return 0;
    return text[end] == '\a' ? end + 1 : (text.substr(end).starts_with("\x1b\\") ? end + 2 : 0);
  }
  const bool is_sequence = text[1] == '[';
  const char last_inner = is_sequence ? '?' : '/';
  size_t end = is_sequence ? 2 : 1;
  while (end < text.size() && text[end] >= ' ' && text[end] <= last_inner) ++end;
  return end < text.size() && text[end] > last_inner && text[end] <= '~' ? end + 1 : 0;
}

std::string Printable(std::string_view text) {
  const std::string valid = RepairUtf8(text);
  std::string printable;
  for (size_t i = 0; i < valid.size(); ++i) {
    const auto byte = static_cast<uint8_t>(valid[i]);
    if (byte < 0x20 || byte == 0x7F) {
      AppendEscape(printable, byte);
    } else if (byte == 0xC2 && static_cast<uint8_t>(valid[i + 1]) < 0xA0) {
      AppendEscape(printable, valid[++i]);  // Terminals obey the C1 controls too.
    } else {
      printable += valid[i];
    }
  }
  return printable;
}

std::string Abridge(std::string_view text, size_t limit) {
  if (text.size() <= limit) return RepairUtf8(text);
  return RepairUtf8(text.substr(0, limit)) + "...";
}

void OutputTail::Append(std::string_view output) {
  bytes_ += output.substr(output.size() - std::min(output.size(), kTailBytes + 1));
  if (bytes_.size() <= kTailBytes) return;
  bytes_.erase(0, bytes_.size() - kTailBytes);
  const size_t first_break = bytes_.find('\n');
  if (first_break < kTailBytes / 2) bytes_.erase(0, first_break + 1);
}

std::string OutputTail::Text() const { return RepairUtf8(Trim(WithoutColour(bytes_))); }

}  // namespace understudy
