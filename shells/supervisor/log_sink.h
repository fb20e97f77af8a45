// Our stderr. If nobody reads it, lines are dropped and counted; nothing ever waits for it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "shells/platform/line_writer.h"
#include "shells/platform/loop.h"
#include "shells/platform/standard_stream.h"

namespace understudy {

class LogSink {
 public:
  LogSink(Loop& loop, std::string_view name);

  // Gives the last lines a moment to leave.
  ~LogSink();

  // One line of our own, with the instance's name before it and control characters escaped.
  void Log(std::string_view message);

  // The output of a worker or a build, as it is but for bytes that are not UTF-8.
  void Relay(std::string_view lines);

  // Call before the loop waits.
  void Flush();

  uint64_t dropped_lines() const { return dropped_; }

 private:
  void Add(std::string_view lines, ByteCount limit);

  StandardStream stream_;
  LineWriter writer_;
  Readiness writable_;
  std::string prefix_;
  bool full_ = false;
  bool broken_ = false;
  bool mid_line_ = false;
  uint64_t dropped_ = 0;
  uint64_t dropped_and_told_ = 0;
};

}  // namespace understudy
