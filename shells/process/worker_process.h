// One worker's process and pipes: turns what they do into events, and actions into system calls.
#pragma once

#include <optional>

#include "core/action.h"
#include "shells/loop/line_reader.h"
#include "shells/loop/line_writer.h"
#include "shells/loop/loop.h"
#include "shells/process/child.h"
#include "shells/process/event_sink.h"

namespace understudy {

// The core's actions may arrive from inside any call of the sink. So they only take note, and the
// events that follow from them come from Flush().
class WorkerProcess {
 public:
  WorkerProcess(Loop& loop, WorkerId id, ByteCount max_frame, const EventSink& sink)
      : loop_(loop), id_(id), sink_(sink), reader_(Decoder::Source::kWorker, max_frame) {}

  // Ends the wait for a process. Lines sent and steps of stopping ordered before it are kept.
  void Adopt(absl::StatusOr<Child> child);

  void Send(const SharedText& line);
  void CloseInput();
  void Signal(action::SignalWorker::Signal signal);
  void Abandon();
  void Pause(bool paused);

  // Call after SIGCHLD.
  void CheckForExit();

  // Call before the loop waits.
  void Flush();

  // Its last event has been reported, and it can be destroyed.
  bool gone() const { return gone_; }

 private:
  struct Watches {
    Watches(WorkerProcess& owner, Child::Pipes& pipes);

    std::optional<Readiness> input;
    Readiness output;
    Readiness errors;
  };

  void WriteInput();
  ReadResult ReadOutput();
  ReadResult ReadErrors();
  void DeliverLines();
  void FinishIfOver();

  Loop& loop_;
  WorkerId id_;
  const EventSink& sink_;
  std::optional<Child> child_;
  std::optional<Watches> watches_;

  LineWriter writer_;
  LineReader reader_;
  TextReader error_reader_;
  ByteCount reported_backlog_;

  // What the core has ordered.
  bool close_input_ = false;
  bool paused_ = false;
  bool killed_ = false;
  bool abandoned_ = false;

  // What has been seen.
  bool input_full_ = false;
  bool input_broken_ = false;
  bool output_ended_ = false;
  bool exited_ = false;
  bool gone_ = false;
};

}  // namespace understudy
