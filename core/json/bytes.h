// The two homes of a line's bytes: a buffer while it is read, and shared text ever after.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>

namespace understudy {

// Growable bytes that are not zeroed first, with room after them for simdjson to read ahead.
class ByteBuffer {
 public:
  static constexpr size_t kPadding = 64;

  ByteBuffer() = default;
  explicit ByteBuffer(std::string_view bytes);
  ByteBuffer(ByteBuffer&& other) noexcept
      : data_(std::move(other.data_)),
        size_(std::exchange(other.size_, 0)),
        capacity_(std::exchange(other.capacity_, 0)) {}
  ByteBuffer& operator=(ByteBuffer&& other) noexcept;

  // Free space after the bytes, at least `wanted` long. Invalidates views.
  std::span<char> Space(size_t wanted);

  // Takes in bytes that were written to Space(), or drops bytes from the end.
  void Resize(size_t size) { size_ = size; }

  void DropFront(size_t count);

  // Gives back the free space and fills the padding. Invalidates views.
  void Seal();

  std::string_view view() const { return {data_.get(), size_}; }
  size_t size() const { return size_; }

 private:
  struct Free {
    void operator()(char* data) const { std::free(data); }
  };

  void SetCapacity(size_t capacity);

  std::unique_ptr<char, Free> data_;
  size_t size_ = 0;
  size_t capacity_ = 0;
};

// Immutable text that is cheap to copy. A line holds no newline of its own.
class SharedText {
 public:
  SharedText() = default;
  explicit SharedText(std::string text);

  // `text` must stay unchanged for as long as `owner` lives.
  SharedText(std::shared_ptr<const void> owner, std::string_view text)
      : owner_(std::move(owner)), text_(text) {}

  std::string_view view() const { return text_; }
  size_t size() const { return text_.size(); }

  // The same for all copies of one text, and for no other text.
  const std::shared_ptr<const void>& owner() const { return owner_; }

  friend bool operator==(const SharedText& left, const SharedText& right) {
    return left.text_ == right.text_;
  }

 private:
  std::shared_ptr<const void> owner_;
  std::string_view text_;
};

}  // namespace understudy
