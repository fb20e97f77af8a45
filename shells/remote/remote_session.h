// Binds one link to libcurl: a worker that is a session with a remote server.

#pragma once

#include <functional>
#include <map>

#include "core/link/link.h"
#include "shells/remote/fetch.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

// Sees each input of a link, before the link does.
using LinkTap = std::function<void(WorkerId, const link::Input&)>;

class RemoteSession final : public WorkerLink {
 public:
  RemoteSession(Upstream upstream, WorkerId id, const EventSink& sink, const LinkTap& tap)
      : upstream_(upstream), id_(id), sink_(sink), tap_(tap), link_(id), timer_(upstream.loop, [] {
        }) {}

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

  Upstream upstream_;
  WorkerId id_;
  const EventSink& sink_;
  const LinkTap& tap_;
  link::Link link_;
  std::map<ExchangeId, Fetch> fetches_;
  Timer timer_;  // It only wakes the loop.
  bool paused_ = false;
};

}  // namespace understudy
