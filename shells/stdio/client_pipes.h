// Our stdin and stdout, the signals that we get, and our parent's life: the client's end of the
// session.
#pragma once

#include <functional>
#include <list>

#include "core/settings.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/loop.h"
#include "shells/platform/standard_stream.h"
#include "shells/supervisor/bequest.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

class ClientPipes final : public ClientPort {
 public:
  // `before_input` runs after each read and before its lines are reported, so that whatever the
  // client did before it wrote them, such as saving a file, can be reported first.
  ClientPipes(Loop& loop, const Settings& settings, const EventSink& sink,
              std::function<void()> before_input);

  void Send(const SharedText& line) override;

  void Flush() override;
  void Finish() override { finished_ = true; }

  bool has_output() const override { return !signalled_ && has_unwritten(); }

  bool IsQuiet() const { return !has_unwritten() && !reader_.is_skimming(); }
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(Loop& loop, const v1::HandOver& hand_over);

 private:
  void WatchParent(Loop& loop, Descriptor parent);
  bool has_unwritten() const { return !broken_ && writer_.unwritten().value > 0; }
  void Read();
  void Write();
  void Watch(Loop& loop, Signal signal, std::string_view name);

  const EventSink& sink_;
  std::function<void()> before_input_;
  StandardStream input_;
  StandardStream output_;
  LineReader reader_;
  LineWriter writer_;
  Readiness readable_;
  Readiness writable_;
  ByteCount largest_backlog_;
  Duration patience_;
  Deadline gives_up_;  // On a client that takes no output, once its input or the session is over.
  Timer next_try_;

  std::list<SignalWatch> signals_;
  Descriptor parent_;
  std::optional<Readiness> parent_ended_;
  bool has_lost_parent_ = false;
  bool signalled_ = false;
  bool ended_ = false;
  bool finished_ = false;
  bool full_ = false;
  bool broken_ = false;
  bool reported_blocked_ = false;
};

}  // namespace understudy
