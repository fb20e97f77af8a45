// One worker's process and pipes: turns what they do into events, and actions into system calls.
#pragma once

#include <optional>

#include "core/action.h"
#include "shells/loop/line_reader.h"
#include "shells/loop/line_writer.h"
#include "shells/loop/loop.h"
#include "shells/process/child.h"
#include "shells/process/event_sink.h"
#include "shells/process/file_activity.h"
#include "shells/secrets/secrets.h"

namespace understudy {

// The core's actions may arrive from inside any call of the sink. So they only take note, and the
// events that follow from them come from Flush().
class WorkerProcess {
 public:
  WorkerProcess(Loop& loop, WorkerId id, ByteCount max_frame, const Secrets& secrets,
                const EventSink& sink)
      : loop_(loop),
        id_(id),
        secrets_(secrets),
        sink_(sink),
        reader_(Decoder::Source::kWorker, max_frame),
        next_look_(loop, [this] { Look(); }) {}

  // Ends the wait for a process. Lines sent and steps of stopping ordered before it are kept.
  void Adopt(absl::StatusOr<Child> child);

  void Send(const SharedText& line);
  void CloseInput();
  void SendSignal(Signal signal);
  void Abandon();
  void Pause(bool paused);
  void Observe(bool observed);

  // Call before a Tick. It does nothing unless the worker is observed.
  void Look();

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

  struct Observation {
    Instant since;
    FileActivity files = {};
    ByteCount unread = {};
  };

  void WriteInput();
  void EndInput();
  event::WorkerLine Masked(Line line);
  ReadResult ReadOutput();
  ReadResult ReadErrors();
  void DeliverLines();
  void FinishIfOver();

  Loop& loop_;
  WorkerId id_;
  const Secrets& secrets_;
  const EventSink& sink_;
  std::optional<Child> child_;
  std::optional<Watches> watches_;

  LineWriter writer_;
  LineReader reader_;
  TextReader error_reader_;
  ByteCount reported_backlog_;
  Descriptor closed_input_;  // The read end of its stdin, once we have closed the other.
  std::optional<Observation> observation_;
  Timer next_look_;
  std::vector<Signal> early_signals_;  // From before it was spawned.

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
