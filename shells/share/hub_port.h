// A window's port to its hub. To the window's State, each connection is a worker: it starts the hub
// if there is none, and ends as if by a crash when the hub does.

#pragma once

#include <map>
#include <optional>
#include <string>

#include "shells/platform/descriptor.h"
#include "shells/platform/line_reader.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/loop.h"
#include "shells/share/hub_place.h"
#include "shells/supervisor/bequest.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

class HubConnection final : public WorkerLink {
 public:
  HubConnection(Loop& loop, WorkerId id, const HubPlace& place, ByteCount max_frame,
                const EventSink& sink);

  void Send(const SharedText& line) override { writer_.AddLine(line); }
  void CloseInput() override;
  void SendSignal(const action::SignalWorker& signal) override;
  void Abandon() override {}
  void Pause(bool paused) override { paused_ = paused; }
  void Observe(bool) override {}
  Vitals Inspect() const override { return {}; }

  // Call before the loop waits. Returns false once it is gone.
  bool Flush();

  bool IsQuiet() const {
    return socket_ && writer_.unwritten().value == 0 && !reader_.is_skimming();
  }
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver::HubConnection& connection);

 private:
  void Connect();
  void Use(Descriptor socket);
  void ListenTo(Descriptor errors);
  void Read();
  void ReadErrors();
  void ReportErrors();
  void End();

  Loop& loop_;
  const WorkerId id_;
  const HubPlace& place_;
  const EventSink& sink_;
  Timer next_try_;
  Descriptor socket_;
  Descriptor socket_for_writing_;  // libuv watches a descriptor for one purpose.
  std::optional<Readiness> readable_;
  std::optional<Readiness> writable_;
  LineReader reader_;
  LineWriter writer_;
  // Of the hub that we have started, if any.
  Descriptor errors_;
  std::optional<Readiness> errors_readable_;
  TextReader error_reader_;
  std::string unreported_errors_;
  bool has_started_hub_ = false;
  bool errors_ended_ = false;
  bool paused_ = false;
  bool closing_ = false;
  bool signalled_ = false;
  bool killed_ = false;
  bool ended_ = false;
};

class HubPort final : public WorkerPort {
 public:
  // `sink` must outlive it.
  HubPort(Loop& loop, HubPlace place, ByteCount max_frame, const EventSink& sink)
      : loop_(loop), place_(std::move(place)), max_frame_(max_frame), sink_(sink) {}

  void Start(const action::StartWorker& start) override {
    connections_.try_emplace(start.worker, loop_, start.worker, place_, max_frame_, sink_);
  }
  HubConnection& worker(WorkerId id) override { return connections_.at(id); }
  void Look() override {}
  void Flush() override;

  bool IsQuiet() const;
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

  // These are the hub's to do.
  void Measure(WorkerId) override {}
  void RunOnStop(WorkerId) override {}
  void KillOnStop(WorkerId) override {}

 private:
  Loop& loop_;
  const HubPlace place_;
  const ByteCount max_frame_;
  const EventSink& sink_;
  std::map<WorkerId, HubConnection> connections_;
};

}  // namespace understudy
