// Checks the grammar of a JSON text in one pass over its tokens, converting nothing.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "core/base/text.h"
#include "core/wire/json_view.h"
#include "core/wire/line.h"

namespace understudy {

// Whether `token` is a string, number, true, false or null, as the standard spells them.
bool IsScalarToken(std::string_view token);

// Whether every backslash in `text` starts an escape that the standard has.
bool HasValidEscapes(std::string_view text);

// Each function takes the next value, and returns it. It returns an absent one if the text is not
// JSON there, or is nested over kMaxDepth deep; the walk is then over. No string is looked into.
class JsonWalk {
 public:
  // `starts` is what a Tokenizer made of `text`, and not empty. Unless `strict`, any word passes
  // for a scalar.
  JsonWalk(std::string_view text, std::span<const uint32_t> starts, bool strict)
      : text_(text.data()), next_(starts.data()), strict_(strict) {}

  JsonView Value() { return Peek() == '"' ? TakeString() : ValueOtherThanString(); }

  // If the value is an object, calls `take_member(name)` before each of its members' values. That
  // must take the value from this walk, and return it.
  template <typename TakeMember>
  JsonView Object(const TakeMember& take_member) {
    if (Peek() != '{') return Value();
    return Container('}', [&] {
      if (Peek() != '"') return JsonView();
      const JsonView name = TakeString();
      return Take(':') ? take_member(name) : JsonView();
    });
  }

  // The same for the elements of an array.
  template <typename TakeElement>
  JsonView Array(const TakeElement& take_element) {
    return Peek() == '[' ? Container(']', take_element) : Value();
  }

  bool at_end() const { return Peek() == kEnd; }
  bool too_deep() const { return depth_ > kMaxDepth; }

 private:
  // The first byte of a sealed buffer's padding. No token starts with it, so no step passes it.
  static constexpr char kEnd = ByteBuffer::kPaddingByte;
  static_assert(IsSpace(kEnd));

  JsonView ValueOtherThanString();

  char Peek() const { return text_[*next_]; }

  bool Take(char punctuation) {
    if (Peek() != punctuation) return false;
    ++next_;
    return true;
  }

  // With the white space that follows it.
  std::string_view TakeToken() {
    const size_t start = *next_++;
    return {text_ + start, *next_ - start};
  }

  JsonView TakeString() {
    std::string_view token = TakeToken();
    while (token.back() != '"') token.remove_suffix(1);
    return JsonView(token);
  }

  template <typename TakeChild>
  JsonView Container(char closer, const TakeChild& take_child) {
    const size_t start = *next_++;
    if (++depth_ > kMaxDepth) return {};
    if (Peek() != closer) {
      do {
        if (!take_child()) return {};
      } while (Take(','));
    }
    if (!Take(closer)) return {};
    --depth_;
    return JsonView({text_ + start, next_[-1] + 1 - start});
  }

  const char* text_;
  const uint32_t* next_;
  bool strict_;
  size_t depth_ = 0;
};

}  // namespace understudy
