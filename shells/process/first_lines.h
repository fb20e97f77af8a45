// Keeps a successor's first lines apart: each is written once the one before has been read.
//
// Some servers poll their stdin but read it through a buffer, and so do not see a line that arrives
// with another until a third comes. Their clients leave gaps, and we would not, as we repeat an
// opening and then send what has waited.

#pragma once

#include <algorithm>
#include <deque>

#include "core/base/units.h"
#include "core/json/bytes.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/linux.h"

namespace understudy {

class FirstLines {
 public:
  explicit FirstLines(bool keeps_apart) : left_(keeps_apart ? kMostLines : 0) {}

  void Add(const SharedText& line, LineWriter& writer) {
    if (left_ == 0) return writer.AddLine(line);
    held_.push_back(line);
    bytes_ += {line.size() + 1};
    if (--left_ == 0 || bytes_ > kMostBytes) End(writer);
  }

  // Passes the next line on if `pipe` is empty.
  void Advance(int pipe, LineWriter& writer) {
    if (held_.empty() || writer.unwritten() + BytesInPipe(pipe) > ByteCount{}) return;
    writer.AddLine(held_.front());
    bytes_ -= {held_.front().size() + 1};
    held_.pop_front();
    pause_ = {};
  }

  void End(LineWriter& writer) {
    for (; !held_.empty(); held_.pop_front()) writer.AddLine(held_.front());
    left_ = 0;
    bytes_ = {};
  }

  ByteCount held() const { return bytes_; }
  // Nothing tells a writer that its pipe has become empty, so it must look.
  Duration NextPause() { return pause_ = std::clamp<Duration>(pause_ + pause_ / 4, 1ms, 100ms); }

 private:
  static constexpr int kMostLines = 32;
  static constexpr ByteCount kMostBytes = Kibibytes(32);

  int left_;
  std::deque<SharedText> held_;
  ByteCount bytes_;
  Duration pause_{};
};

}  // namespace understudy
