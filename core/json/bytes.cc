#include "core/json/bytes.h"

#include <algorithm>
#include <cstring>
#include <new>

namespace understudy {

ByteBuffer::ByteBuffer(std::string_view bytes) {
  SetCapacity(bytes.size());
  size_ = bytes.copy(data_.get(), bytes.size());
}

ByteBuffer& ByteBuffer::operator=(ByteBuffer&& other) noexcept {
  data_ = std::move(other.data_);
  size_ = std::exchange(other.size_, 0);
  capacity_ = std::exchange(other.capacity_, 0);
  return *this;
}

std::span<char> ByteBuffer::Space(size_t wanted) {
  if (capacity_ - size_ < wanted) SetCapacity(std::max(size_ + wanted, 2 * capacity_));
  return {data_.get() + size_, capacity_ - size_};
}

void ByteBuffer::DropFront(size_t count) {
  size_ -= count;
  if (count > 0 && size_ > 0) std::memmove(data_.get(), data_.get() + count, size_);
}

void ByteBuffer::Seal() {
  if (!data_ || capacity_ != size_) SetCapacity(size_);
  std::memset(data_.get() + size_, ' ', kPadding);
}

void ByteBuffer::SetCapacity(size_t capacity) {
  // realloc grows a large block in place, or by moving pages rather than bytes.
  data_.reset(static_cast<char*>(std::realloc(data_.release(), capacity + kPadding)));
  if (!data_) throw std::bad_alloc();
  capacity_ = capacity;
}

SharedText::SharedText(std::string text) {
  auto owner = std::make_shared<const std::string>(std::move(text));
  text_ = *owner;
  owner_ = std::move(owner);
}

}  // namespace understudy
