// Reads a fuzzer's bytes as a series of decisions.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <string_view>

namespace understudy::fuzz {

// Each decision takes one byte. Once they run out, it is always the first alternative.
class Choices {
 public:
  explicit Choices(std::string_view bytes) : rest_(bytes) {}

  size_t Byte() {
    const std::string_view byte = Bytes(1);
    return byte.empty() ? 0 : static_cast<unsigned char>(byte[0]);
  }

  size_t Below(size_t count) { return Byte() % count; }
  bool OneIn(size_t count) { return Below(count) == count - 1; }

  template <typename Value>
  Value Among(std::initializer_list<Value> values) {
    return values.begin()[Below(values.size())];
  }

  std::string_view Bytes(size_t at_most) {
    const std::string_view bytes = rest_.substr(0, at_most);
    rest_.remove_prefix(bytes.size());
    return bytes;
  }

  std::string_view rest() const { return rest_; }

 private:
  std::string_view rest_;
};

}  // namespace understudy::fuzz
