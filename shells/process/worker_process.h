// One worker's process and pipes: turns what they do into events, and actions into system calls.
#pragma once

#include <functional>
#include <optional>

#include "core/action.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/loop.h"
#include "shells/process/child.h"
#include "shells/process/file_activity.h"
#include "shells/process/first_lines.h"
#include "shells/process/orderly_stop.h"
#include "shells/secrets/secrets.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

class WorkerProcess final : public WorkerLink {
 public:
  WorkerProcess(Loop& loop, WorkerId id, ByteCount max_frame, const Secrets& secrets,
                const EventSink& sink, const std::function<void()>& before_output)
      : loop_(loop),
        id_(id),
        secrets_(secrets),
        sink_(sink),
        before_output_(before_output),
        reader_(Decoder::Source::kWorker, max_frame),
        next_look_(loop, [this] { Look(); }),
        next_flush_(loop, [] {}) {}

  // Ends the wait for a process. Lines sent and steps of stopping ordered before it are kept.
  void Adopt(absl::StatusOr<Child> child);

  bool IsQuiet() const {
    return child_ && (first_lines_.held() + writer_.unwritten()).value == 0 &&
           !reader_.is_skimming() && !output_ended_ && !input_broken_;
  }
  void Bequeath(v1::HandOver& hand_over) const;
  // In the place of Adopt(). It reports nothing before the next Flush().
  void TakeOver(const v1::HandOver::LocalWorker& worker, const Reaper& reaper);

  void Send(const SharedText& line) override;
  void CloseInput() override;
  void SendSignal(const action::SignalWorker& signal) override;
  void Abandon() override;
  void Pause(bool paused) override;
  void Observe(bool observed) override;
  void CountDiskWrites() override;
  Vitals Inspect() const override;

  // Call these two before a Tick. The second does nothing unless the worker is observed.
  void CatchUp();
  void Look();

  // As OrderlyStop::Proceed.
  bool Proceed(OrderlyStop& stop) {
    return !child_ ||
           stop.Proceed(child_->pipes(), reader_.bytes_read() + error_reader_.bytes_read());
  }
  // Call after SIGCHLD.
  void CheckForExit();

  // Call before the loop waits.
  void Flush();

  // Its last event has been reported, and it can be destroyed.
  bool gone() const { return gone_; }
  bool killed() const { return killed_; }
  // Empty unless it was spawned. It stays once the worker is gone.
  const std::optional<ProcessTree>& tree() const { return tree_; }

 private:
  struct Watches {
    Watches(WorkerProcess& owner, TreePipes& pipes);

    std::optional<Readiness> input;
    Readiness output;
    Readiness errors;
    std::optional<Readiness> heir;
  };

  struct Observation {
    Instant since;
    FileActivity files = {};
    ByteCount unread = {};
  };

  void WriteInput();
  void EndInput();
  void OnFirstFrame(const Line& line);
  void Mask(event::WorkerLine& output);
  ReadResult ReadOutput();
  ReadResult ReadErrors();
  void DeliverLines();
  void WatchHeir();
  void FinishIfOver();

  Loop& loop_;
  WorkerId id_;
  const Secrets& secrets_;
  const EventSink& sink_;
  const std::function<void()>& before_output_;
  std::optional<Child> child_;
  std::optional<ProcessTree> tree_;
  std::optional<Watches> watches_;

  LineWriter writer_;
  FirstLines first_lines_{id_ != WorkerId{1}};
  LineReader reader_;
  TextReader error_reader_;
  ByteCount reported_backlog_;
  Descriptor closed_input_;  // The read end of its stdin, once we have closed the other.
  std::optional<Observation> observation_;
  std::optional<DiskWrites> disk_writes_;
  Timer next_look_;
  Timer next_flush_;  // Nothing tells us of the deaths of others' children.

  std::vector<action::SignalWorker> early_signals_;  // From before it was spawned.
  SignalRelay signals_;

  // What the core has ordered.
  bool close_input_ = false;
  bool signalled_ = false;
  bool paused_ = false;
  bool killed_ = false;
  bool abandoned_ = false;

  // What has been seen.
  bool input_full_ = false;
  bool input_broken_ = false;
  bool output_ended_ = false;
  bool exited_ = false;
  bool has_children_left_ = false;
  bool may_have_exited_ = false;
  bool has_printed_frame_ = false;
  bool gone_ = false;
};

}  // namespace understudy
