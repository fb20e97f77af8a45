// A conversation with a server at a URL.

#pragma once

#include <deque>

#include "shells/check/conversation.h"
#include "shells/remote/remote_server.h"

namespace understudy {

class RemoteConversation final : public Conversation {
 public:
  RemoteConversation(const Endpoint& endpoint, ByteCount max_frame, const Reaper& reaper);
  // Ends the session.
  ~RemoteConversation() override;

  void Send(const SharedText& line) override;
  std::optional<Frame> Await(Clock::time_point deadline) override;
  std::optional<std::string> ExitReason() const override {
    return failure_ ? std::optional(failure_->why) : std::nullopt;
  }
  std::string errors() const override { return failure_ ? failure_->detail : ""; }
  std::string remedy() const override { return failure_ ? failure_->remedy : ""; }
  bool needs_sign_in() const override { return failure_ && failure_->needs_sign_in; }

 private:
  void OnEvent(const Event& event);
  // Until a response, a failure, the session's end or the deadline.
  void Run(Duration limit);

  Loop loop_;
  EventSink sink_;
  RemoteServer server_;
  std::deque<Frame> responses_;
  std::optional<event::RequestFailed> failure_;
  bool has_ended_ = false;
  bool has_news_ = false;
  Timer limit_;
  BeforeWaiting before_waiting_;
};

}  // namespace understudy
