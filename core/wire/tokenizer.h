// The one place that runs simdjson, and of it only the first stage: the part that is quick because
// it looks at 64 bytes at a time. Its second stage would build a tree, or cost twice a plain walk.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string_view>

namespace understudy {

class Tokenizer {
 public:
  Tokenizer();
  ~Tokenizer();

  // Where each token of `text` starts (each bracket, comma, colon, string and other run of bytes),
  // and last where the text ends. Empty if there is no token, or the text is not UTF-8, or a string
  // in it has no end or holds a control character. `text` must be that of a sealed ByteBuffer. The
  // next call of either function invalidates the result.
  std::span<const uint32_t> Starts(std::string_view text);

  // Gives back the scratch space if a large text has grown it: it is four times the text's size.
  void Shrink();

 private:
  struct Scratch;

  std::unique_ptr<Scratch> scratch_;
};

bool IsUtf8(std::string_view text);

}  // namespace understudy
