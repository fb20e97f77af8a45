// Finds values inside JSON text without converting them.
//
// A parser that builds a tree would round 30-digit integers, and refuse `1e400` or a lone
// surrogate, all of which must pass untouched. A view knows only where a value lies, which is also
// what a splice needs. It expects text that the decoder has accepted; on any other text its answers
// mean nothing, but it stays within bounds.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/text.h"

namespace understudy {

struct JsonMember;

class JsonView {
 public:
  // A value that is absent. Every lookup in it is absent too, so lookups chain.
  JsonView() = default;

  // `text` is exactly one value, and outlives the view.
  explicit JsonView(std::string_view text) : text_(text) {}

  std::string_view text() const { return text_; }
  explicit operator bool() const { return !text_.empty(); }

  bool is_object() const { return text_.starts_with('{'); }
  bool is_array() const { return text_.starts_with('['); }
  bool is_string() const { return text_.starts_with('"'); }
  bool is_number() const { return text_.starts_with('-') || (*this && IsDigit(text_.front())); }
  bool is_true() const { return IsWord(text_, "true"); }
  bool is_false() const { return text_ == "false"; }
  bool is_null() const { return text_ == "null"; }

  // Whether this is a string that spells `expected`, however it is escaped.
  [[gnu::always_inline]] bool Spells(std::string_view expected) const {
    if (text_.size() < expected.size() + 2 || !is_string()) return false;
    // An escape is longer than what it stands for.
    if (text_.size() > expected.size() + 2) return SpellsWithEscapes(expected);
    return IsWord({text_.data() + 1, expected.size()}, expected) &&
           (expected.find('\\') == std::string_view::npos || SpellsWithEscapes(expected));
  }

  // The string without its quotes and escapes; empty if this is no string.
  std::string String() const;
  std::optional<double> Number() const;

  // The last member of that name, as JavaScript would choose.
  JsonView operator[](std::string_view name) const;

  // Follows a JSON Pointer (RFC 6901).
  JsonView At(std::string_view pointer) const;

  std::vector<JsonMember> Members() const;
  std::vector<JsonView> Elements() const;

 private:
  bool SpellsWithEscapes(std::string_view expected) const;

  std::string_view text_;
};

struct JsonMember {
  JsonView name;
  JsonView value;
};

// The length of the string, with its quotes, that starts `text`.
size_t StringTokenLength(std::string_view text);

bool IsJsonPointer(std::string_view text);
std::string UnescapePointerToken(std::string_view token);

}  // namespace understudy
