// One worker that is a session with a remote server. To the core it looks like a process that
// starts at once, reads all that it is sent, and exits when it has finished or is told to.

#pragma once

#include <deque>
#include <list>
#include <optional>
#include <set>
#include <string>

#include "core/wire/decoder.h"
#include "shells/remote/exchange.h"
#include "shells/supervisor/event_sink.h"
#include "shells/supervisor/ports.h"

namespace understudy {

class RemoteSession final : public WorkerLink {
 public:
  RemoteSession(Upstream upstream, WorkerId id, const EventSink& sink)
      : upstream_(upstream), id_(id), sink_(sink), linger_(upstream.loop, [] {}) {}

  void Send(const SharedText& line) override;
  void CloseInput() override { input_closed_ = true; }
  void SendSignal(const action::SignalWorker& signal) override;
  void Abandon() override {}
  void Pause(bool paused) override { paused_ = paused; }
  void Observe(bool) override {}
  Vitals Inspect() const override { return {}; }

  // Call before the loop waits.
  void Flush();
  bool gone() const { return gone_; }

 private:
  struct Message {
    Message(Upstream upstream, Frame sent, std::vector<Header> headers, Timeout limit)
        : frame(std::move(sent)),
          exchange(upstream, "POST", std::move(headers), frame.text(), limit) {}

    Frame frame;
    Exchange exchange;
    Deadline dropped_at;  // Once it is answered, for a server that leaves its stream open.
    int fruitless_attempts = 0;
    std::string resumed_from;
    std::set<RequestId> questions;  // That the server has asked in its stream.
    std::string detail;             // An error that came in its stream and named no request.
  };

  void PostWaiting();
  void Post(const Frame& frame);
  // Returns whether the server must be told too.
  bool Cancel(const Frame& cancellation);
  std::vector<Header> HeadersOfSession(std::string_view accepted) const;
  // Returns whether it is over.
  bool Advance(Message& message);
  bool TryToResume(Message& message);
  static bool TryToRepeat(Message& message);
  void OnUndelivered(const Frame& frame, const event::RequestFailed& failed);
  void Say(std::string_view line);
  void OnEnded(const Message& message);
  void Deliver(RawLine raw, Message* carrier);
  void OnAnswered(Message& message, const Frame& response, Line& line);
  void Report(event::RequestFailed failed, const Frame* frame);
  void OpenStream();
  void AdvanceStream();
  void Finish();

  Upstream upstream_;
  WorkerId id_;
  const EventSink& sink_;
  Decoder decoder_{Decoder::Source::kWorker};
  std::deque<Frame> waiting_;  // Behind the handshake, or only until the next flush.
  std::list<Message> messages_;
  std::optional<Exchange> stream_;  // For what the server sends unasked.
  Duration stream_pause_{};
  std::optional<Exchange> goodbye_;
  Timer linger_;

  bool has_handshake_ = false;
  std::string session_id_;
  std::string version_;
  std::optional<event::RequestFailed> end_of_session_;
  bool paused_ = false;
  bool input_closed_ = false;
  bool stopped_ = false;
  bool killed_ = false;
  bool exited_ = false;
  bool gone_ = false;
};

}  // namespace understudy
