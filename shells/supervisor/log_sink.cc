#include "shells/supervisor/log_sink.h"

#include <poll.h>

#include <algorithm>

#include "core/base/text.h"

namespace understudy {
namespace {

// Our own lines have more room, so that a flood from the worker does not crowd them out.
constexpr ByteCount kRoomForRelayed = Kibibytes(512);
constexpr ByteCount kRoomForOwn = Kibibytes(640);

constexpr int kLastWaitMs = 20;
constexpr int kLastWaits = 16;

}  // namespace

LogSink::LogSink(Loop& loop, std::string_view name)
    : stream_(STDERR_FILENO),
      writer_(stream_.is_blocking_socket()),
      writable_(loop, stream_.get(), [this] { full_ = false; }),
      prefix_(Cat("understudy[", Printable(name), "]: ")) {}

LogSink::~LogSink() {
  Flush();
  pollfd stream{stream_.get(), POLLOUT, 0};
  for (int waits = 0; waits < kLastWaits && full_ && poll(&stream, 1, kLastWaitMs) == 1; ++waits) {
    full_ = false;
    Flush();
  }
}

void LogSink::Log(std::string_view message) {
  Add(Cat(mid_line_ ? "\n" : "", prefix_, Printable(message), "\n"), kRoomForOwn);
}

void LogSink::Relay(std::string_view lines) { Add(lines, kRoomForRelayed); }

void LogSink::Add(std::string_view lines, ByteCount limit) {
  if (broken_ || writer_.unwritten() > limit) {
    dropped_ += std::count(lines.begin(), lines.end(), '\n');
  } else if (!lines.empty()) {
    mid_line_ = !lines.ends_with('\n');
    writer_.AddText(RepairUtf8(lines));  // Some clients stop reading at the first invalid line.
  }
}

void LogSink::Flush() {
  while (!full_ && !broken_ && writer_.unwritten().value > 0) {
    const LineWriter::Result result = writer_.Flush(stream_.get());
    full_ = result == LineWriter::Result::kBlocked;
    broken_ = result == LineWriter::Result::kBroken;
    if (result == LineWriter::Result::kDrained && dropped_ > dropped_and_told_) {
      Log(Cat("dropped ", Count(dropped_ - dropped_and_told_, "line"),
              " while stderr was not being read"));
      dropped_and_told_ = dropped_;
    }
  }
  writable_.Wait(full_ ? Readiness::For::kWriting : Readiness::For::kNothing);
}

}  // namespace understudy
