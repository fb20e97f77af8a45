// One message's way to a remote server, and the way of its answer back. That may take several
// requests: for a redirect, new credentials, or a stream that is taken up again.

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/link/transport.h"

namespace understudy::link {

// What each request says of the session.
struct SessionMarks {
  std::string id;
  std::string origin;  // That gave the id. No other is told it.
  std::string version;

  void Carry(auto& field) {
    field("id", id);
    field("origin", origin);
    field("version", version);
  }
};

class Exchange {
 public:
  static Exchange Post(SharedText body, std::vector<Header> headers, Timeout limit);
  static Exchange Listen();
  static Exchange Delete(Duration limit);

  // The next request, to the endpoint. It ends any pause.
  Request Begin(const SessionMarks& session);
  // The next request, if the reply proves that the last was not read, and shows how to do better.
  std::optional<Request> Correct(const Refused& reply, const SessionMarks& session);

  void OnOpened(const Opened& opened);
  void OnEnded(const Ended& ended);

  // After a pause, the same request is to be made again.
  void RepeatAt(Instant time) { begins_at_ = time; }
  // After a pause, its stream is to be taken up where it ended.
  void ResumeAt(Instant time);
  Deadline begins_at() const { return begins_at_; }

  // The server has taken it at some time, and its answer is an event stream or JSON.
  bool has_opened() const { return has_opened_; }
  bool is_resumed() const { return is_resumed_; }
  // These three are of the last request.
  bool is_stream() const { return is_stream_; }
  bool named_session() const { return named_session_; }
  const std::string& origin() const { return origin_; }

  const std::string& last_event_id() const { return last_event_id_; }
  std::optional<Duration> retry() const { return retry_; }

 private:
  explicit Exchange(Request request) : request_(std::move(request)) {}
  Request Compose(const SessionMarks& session);

  Request request_;  // Without what belongs to the session.
  Deadline begins_at_;
  std::string origin_;
  std::string last_event_id_;
  std::optional<Duration> retry_;
  int redirects_ = 0;
  int renewals_ = 0;
  bool has_opened_ = false;
  bool is_resumed_ = false;
  bool is_stream_ = false;
  bool named_session_ = false;
};

}  // namespace understudy::link
