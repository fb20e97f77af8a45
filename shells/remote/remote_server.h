// The port to a server at a URL. Each worker is one session with it.

#pragma once

#include <functional>
#include <map>
#include <vector>

#include "core/link/link.h"
#include "shells/remote/fetch.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

// Sees each input of a link, before the link does.
using LinkTap = std::function<void(WorkerId, const link::Input&)>;

// Binds one link to libcurl.
class RemoteSession final : public WorkerLink {
 public:
  RemoteSession(Upstream& upstream, WorkerId id, const EventSink& sink, const LinkTap& tap)
      : upstream_(upstream), id_(id), sink_(sink), tap_(tap), link_(id) {}

  void Send(const SharedText& line) override { link_.Send(line); }
  void CloseInput() override { link_.CloseInput(); }
  void SendSignal(const action::SignalWorker& signal) override { link_.Stop(signal.signal); }
  void Abandon() override {}
  void Pause(bool paused) override { paused_ = paused; }
  void Observe(bool) override {}
  Vitals Inspect() const override { return {}; }

  // Call before the loop waits, and never from inside a step.
  void Flush();
  bool gone() const { return link_.gone(); }

  bool IsQuiet() const { return link_.is_at_rest(); }
  link::Link::Remains remains() const;
  void TakeOver(link::Link::Remains remains) { link_ = link::Link(id_, std::move(remains)); }

 private:
  // Returns whether there were any.
  bool PerformOrders();
  void Tell(ExchangeId exchange, Fetch::News news);
  void ReportEvents();

  Upstream& upstream_;
  WorkerId id_;
  const EventSink& sink_;
  const LinkTap& tap_;
  link::Link link_;
  std::map<ExchangeId, Fetch> fetches_;
  Timer timer_{upstream_.loop, [] {}};  // It only wakes the loop.
  bool paused_ = false;
};

class RemoteServer final : public WorkerPort {
 public:
  // All that it is given must outlive it.
  RemoteServer(Loop& loop, const Reaper& reaper, const Endpoint& endpoint, ByteCount max_frame,
               const EventSink& sink, LinkTap tap = {})
      : upstream_{loop, endpoint, max_frame, HttpClient(loop), Credentials(loop, reaper, endpoint)},
        sink_(sink),
        tap_(std::move(tap)) {}

  void Start(const action::StartWorker& start) override;
  RemoteSession& worker(WorkerId id) override { return sessions_.at(id); }
  void Look() override { Flush(); }
  void Flush() override;

  bool IsQuiet() const;
  void Bequeath(v1::HandOver& hand_over) const;
  void TakeOver(const v1::HandOver& hand_over);

  // Calls back with whom the server takes us for, as NAME=VALUE, once that is known.
  void WithHeaders(std::function<void(const std::vector<std::string>&)> then);

  // The options that ask for these are refused.
  void Measure(WorkerId) override {}
  void RunOnStop(WorkerId) override {}
  void KillOnStop(WorkerId) override {}

 private:
  Upstream upstream_;
  const EventSink& sink_;
  const LinkTap tap_;
  std::map<WorkerId, RemoteSession> sessions_;
  std::vector<std::function<void(const std::vector<std::string>&)>> awaiting_headers_;
};

}  // namespace understudy
