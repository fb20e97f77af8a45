// Lines on their way to a descriptor that may not take them yet.
#pragma once

#include <sys/uio.h>

#include <deque>
#include <span>
#include <string>
#include <string_view>

#include "core/base/units.h"
#include "core/json/bytes.h"

namespace understudy {

// Small lines are gathered, so that many cost one system call; large ones are not copied.
class LineWriter {
 public:
  enum class Result { kDrained, kBlocked, kBroken };

  // A socket that is shared with other processes is written without waiting, though it blocks.
  explicit LineWriter(bool is_blocking_socket = false) : is_blocking_socket_(is_blocking_socket) {}

  void AddLine(const SharedText& line);
  void AddText(std::string_view text);

  // Writes as much as the descriptor takes. What a broken one did not take stays counted.
  Result Flush(int descriptor);

  ByteCount unwritten() const { return {unwritten_}; }

 private:
  ssize_t Write(int descriptor, std::span<iovec> pieces) const;
  void Consume(size_t count);

  bool is_blocking_socket_;
  std::deque<SharedText> chunks_;
  std::string gathered_;  // Comes after the chunks.
  size_t offset_ = 0;     // Into whichever comes first.
  size_t unwritten_ = 0;
};

}  // namespace understudy
