// Cuts a stream of bytes into lines, holding at most one line's limit of them.
#pragma once

#include <optional>
#include <span>

#include "core/base/units.h"
#include "core/json/bytes.h"
#include "core/wire/line.h"
#include "core/wire/skimmer.h"

namespace understudy {

// Use: write into Space(), Commit() what was written, then call Next() until it is empty.
// A large line is read into the buffer that its frame will own, and so is never copied.
class LineSplitter {
 public:
  explicit LineSplitter(ByteCount max_line) : max_line_(max_line.value) {}

  std::span<char> Space();
  void Commit(size_t count) { buffer_.Resize(buffer_.size() + count); }

  std::optional<RawLine> Next();

  // At the end of the stream: the last line, if it lacks its newline.
  std::optional<RawLine> Finish();
  // The start of the next line. Empty if that is over the limit, and no longer kept.
  std::optional<std::string_view> unused() const {
    return skimmer_ ? std::nullopt : std::optional(buffer_.view().substr(start_));
  }
  void Preload(std::string_view unused) { buffer_ = ByteBuffer(unused); }

 private:
  RawLine Cut(size_t end, size_t next_start);

  size_t max_line_;
  ByteBuffer buffer_;
  size_t start_ = 0;                // Of the line being read.
  size_t searched_ = 0;             // No newline lies between start_ and here.
  std::optional<Skimmer> skimmer_;  // While the line being read is over the limit.
};

}  // namespace understudy
