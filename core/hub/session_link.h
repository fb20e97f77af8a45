// The hub's hold on one session: whether it has been told to end, and how long it has lain unused.
#pragma once

#include <string>

#include "core/hub/outbox.h"

namespace understudy::hub {

class SessionLink {
 public:
  SessionLink(Outbox& out, SessionNumber number, bool shared, bool confined = false)
      : number_(number), used_at_(out.now()) {
    out.Add(StartSession{number, shared, confined});
  }

  // As at the end of a client's input. `cause` is for the log.
  void Close(Outbox& out, std::string cause) {
    if (!std::exchange(closing_, true))
      out.Add(Post{number_, event::ShutdownRequested{std::move(cause)}});
  }
  // It is ending of its own accord.
  void OnClosing() { closing_ = true; }
  void OnUsed(Instant now) { used_at_ = now; }

  SessionNumber number() const { return number_; }
  bool closing() const { return closing_; }
  Instant used_at() const { return used_at_; }

 private:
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
