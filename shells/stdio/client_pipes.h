// Our stdin and stdout: the client's end of the session.
#pragma once

#include <functional>

#include "shells/loop/line_reader.h"
#include "shells/loop/line_writer.h"
#include "shells/loop/loop.h"
#include "shells/process/event_sink.h"
#include "shells/stdio/standard_stream.h"

namespace understudy {

class ClientPipes {
 public:
  // `before_input` runs after each read and before its lines are reported, so that whatever the
  // client did before it wrote them, such as saving a file, can be reported first.
  ClientPipes(Loop& loop, ByteCount max_frame, const EventSink& sink,
              std::function<void()> before_input);

  void Send(const SharedText& line);

  // Call before the loop waits.
  void Flush();

  // Whether answers still wait for a client that may yet read them.
  bool has_output() const { return !broken_ && writer_.unwritten().value > 0; }

 private:
  void Read();

  const EventSink& sink_;
  std::function<void()> before_input_;
  StandardStream input_;
  StandardStream output_;
  LineReader reader_;
  LineWriter writer_;
  Readiness readable_;
  Readiness writable_;
  ByteCount largest_backlog_;

  bool ended_ = false;
  bool full_ = false;
  bool broken_ = false;
  bool reported_blocked_ = false;
};

}  // namespace understudy
