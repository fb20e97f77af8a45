// The hub's hold on one session: whether it has been told to end, and how long it has lain unused.
#pragma once

#include <string>
#include <utility>

#include "core/hub/outbox.h"

namespace understudy::hub {

class SessionLink {
 public:
  // Starts it. `out` must outlive it.
  SessionLink(Outbox& out, StartSession start)
      : out_(out), number_(start.session), used_at_(out.now()) {
    out.Add(start);
  }

  // As its client.
  void Send(Line line) { out_.Add(Post{number_, event::ClientLine{std::move(line)}}); }
  void Send(const SharedText& line) { Send(out_.DecodeInput(ByteBuffer(line.view()))); }
  // As at the end of a client's input. `cause` is for the log.
  void Close(std::string cause) {
    if (!std::exchange(closing_, true))
      out_.Add(Post{number_, event::ShutdownRequested{std::move(cause)}});
  }
  // It is ending of its own accord.
  void OnClosing() { closing_ = true; }
  void OnUsed() { used_at_ = out_.now(); }

  SessionNumber number() const { return number_; }
  bool closing() const { return closing_; }
  Instant used_at() const { return used_at_; }

 private:
  Outbox& out_;
  SessionNumber number_;
  Instant used_at_;
  bool closing_ = false;
};

inline Denial ServerHasEnded() {
  return {503, kBadTransport,
          "The server has ended, or could not start; `understudy logs` says why"};
}

inline Denial ServerIsLate() {
  return {503, kBadTransport, "The server did not start in time (--startup-timeout)"};
}

}  // namespace understudy::hub
