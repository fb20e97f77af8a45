#include "shells/config/lenient_json.h"

#include <algorithm>
#include <nlohmann/json.hpp>

#include "core/base/text.h"
#include "core/json/view.h"

namespace understudy {
namespace {

constexpr size_t kNowhere = std::string::npos;

void BlankOut(std::string& text, size_t begin, size_t end) {
  for (size_t at = begin; at < end; ++at) text[at] = text[at] == '\n' ? '\n' : ' ';
}

// Where the comment that starts at `at` ends; nowhere if none does.
size_t EndOfComment(const std::string& text, size_t at) {
  if (text.compare(at, 2, "//") == 0) return std::min(text.find_first_of("\r\n", at), text.size());
  const size_t end = text.compare(at, 2, "/*") == 0 ? text.find("*/", at + 2) : kNowhere;
  return end == kNowhere ? kNowhere : end + 2;
}

void BlankExtras(std::string& text) {
  if (text.starts_with(kByteOrderMark)) BlankOut(text, 0, kByteOrderMark.size());
  size_t open_comma = kNowhere;
  char previous = '\0';
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '/') {
      const size_t end = EndOfComment(text, at);
      if (end == kNowhere) return;  // The parser will stop here too.
      BlankOut(text, at, end);
    }
    const char byte = text[at];
    if (IsSpace(byte)) continue;
    if ((byte == '}' || byte == ']') && open_comma != kNowhere) text[open_comma] = ' ';
    open_comma = byte == ',' && previous != '{' && previous != '[' ? at : kNowhere;
    previous = byte;
    if (byte == '"') at += StringTokenLength(std::string_view(text).substr(at)) - 1;
  }
}

}  // namespace

absl::StatusOr<std::string> ToStrictJson(std::string_view text) {
  if (text.find('\0') != kNowhere) {
    return absl::InvalidArgumentError("it is not UTF-8 text (is it UTF-16?); save it as UTF-8");
  }
  std::string strict(text);
  BlankExtras(strict);
  try {
    [[maybe_unused]] const nlohmann::json parsed = nlohmann::json::parse(strict);
  } catch (const nlohmann::json::exception& error) {
    // "[json.exception.parse_error.101] parse error at line 1, column 2: ...; last read: '...'"
    std::string_view message = error.what();
    message.remove_prefix(message.find("] ") + 2);
    const bool is_encoding = message.find("ill-formed UTF-8") != kNowhere;
    return absl::InvalidArgumentError(Cat(message.substr(0, message.find("; last read")),
                                          is_encoding ? "; save it as UTF-8" : ""));
  }
  return strict;
}

}  // namespace understudy
