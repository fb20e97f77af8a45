// One message's way to a remote server, and the way of its answer back: through credentials,
// redirects and resumed streams. Unasked, it sends again only after a reply that proves it unread.

#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/event.h"
#include "core/http/body_reader.h"
#include "core/http/replies.h"
#include "shells/remote/credentials.h"
#include "shells/remote/http_client.h"

namespace understudy {

// What the sessions with one server share.
struct Upstream {
  Loop& loop;
  const Endpoint& endpoint;
  HttpClient& http;
  Credentials& credentials;
  ToolHeaders& tool_headers;
  ByteCount max_frame;
};

class Exchange {
 public:
  // How it has ended.
  struct Accepted {
    bool is_stream;
  };
  struct Refusal {
    Reply reply;
  };
  struct Broken {
    event::RequestFailed::Fate fate;
    std::string why;
  };
  using End = std::variant<Accepted, Refusal, Broken>;

  // `headers` are the protocol's own.
  Exchange(Upstream upstream, std::string method, std::vector<Header> headers, SharedText body,
           Timeout limit = {});

  // Returns the lines that have come since the last time.
  std::vector<RawLine> Advance();
  // Takes a stream up where it ended, after a pause.
  void Resume(std::vector<Header> headers, Duration pause);

  // Sends it again, after a pause.
  void Repeat(Duration pause);

  const std::optional<End>& end() const { return end_; }
  bool may_be_sent() const { return is_resumed_ || (transfer_ && transfer_->may_be_sent()); }
  // The server has taken it, and its answer is an event stream or JSON.
  bool has_opened() const { return has_opened_; }
  bool is_resumed() const { return is_resumed_; }
  const std::string& session_id() const { return session_id_; }
  const std::string& last_event_id() const { return last_event_id_; }
  std::optional<Duration> retry() const { return retry_; }

 private:
  void Start();
  void ReadHead();
  void Conclude();
  bool FollowRedirect();

  Upstream upstream_;
  HttpRequest request_;
  std::optional<Transfer> transfer_;
  std::optional<BodyReader> reader_;
  std::string refusal_;
  std::optional<Credentials::Edition>
      edition_;  // Of those that it was last sent with, or waits to be replaced.
  std::optional<End> end_;
  std::string session_id_;
  std::string last_event_id_;
  std::optional<Duration> retry_;
  int redirects_ = 0;
  bool has_refreshed_ = false;
  bool has_opened_ = false;
  bool is_stream_ = false;
  bool is_resumed_ = false;
  bool pausing_ = false;
  Timer pause_;
};

}  // namespace understudy
