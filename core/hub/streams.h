// Which HTTP response carries each message of a session that began with a handshake.
//
// A request's answer is plain JSON if nothing comes before it. Otherwise its response becomes an
// event stream, whose events are kept so that it can be resumed. What belongs to no request goes on
// a listening stream, which a GET opens. There may be several, and each message goes on one.
#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/hub/outbox.h"
#include "core/wire/line.h"

namespace understudy::hub {

class Streams {
 public:
  static constexpr size_t kMostEventsKept = 1024;
  static constexpr ByteCount kMostBytesKept = Mebibytes(4);
  static constexpr size_t kMostListening = 16;

  // `incarnation` is unique to this process's copy of the session, and has no dot. `out` must
  // outlive it.
  Streams(Outbox& out, std::string incarnation, int code_of_lost_answers)
      : out_(out),
        incarnation_(std::move(incarnation)),
        latest_incarnation_(incarnation_),
        code_of_lost_answers_(code_of_lost_answers) {}

  // The client's revision has events with an id and no message.
  void AllowEmptyEvents() { takes_empty_events_ = true; }

  // Returns false, and does nothing, if one of the ids is in flight.
  bool OnRequests(ExchangeId exchange, const std::vector<Frame>& requests);
  void OnCancelled(const RequestId& id);
  // No answer has come yet, so the client is to get a way to resume.
  void OnSlow(ExchangeId exchange);
  // Takes up the stream of that event; with none, it opens a listening stream.
  void OnGet(ExchangeId exchange, std::string_view last_event_id);
  void OnHangUp(ExchangeId exchange);

  // A line of the session's for its client.
  void OnLine(const Line& line);
  // Calls that are still open fail.
  void EndAll();
  // Drops the oldest events.
  void KeepAtMost(ByteCount bytes);

  // Callbacks get ids that no other incarnation gives. This undoes that in the client's answer;
  // empty if it is a stray.
  std::optional<SharedText> ForSession(const Frame& answer) const;
  // Takes the id of an event or a callback. Returns whether it is of a later incarnation than any
  // that was known. Since clocks differ, that may also be one that ended before ours began.
  bool LearnIncarnation(std::string_view id);

  bool has_connections() const { return !attached_.empty(); }
  bool has_calls() const { return !by_request_.empty(); }
  // Of the events that are kept, and of the calls whose connections have ended.
  ByteCount bytes() const { return kept_bytes_ + detached_bytes_; }

 private:
  // That of a message which waits for a listening stream.
  static constexpr uint64_t kNoStream = 0;

  struct Stream {
    bool listens() const { return awaited.empty(); }

    std::optional<ExchangeId> exchange = {};
    std::set<RequestId> awaited = {};
    std::vector<RequestId> tokens = {};
    // What its events' ids end with: the id of its first request, encoded.
    std::string mark = {};
    ByteCount size = {};
    bool may_stream = true;
    bool is_sse = false;
  };
  struct Kept {
    uint64_t stream;
    uint64_t number;
    SharedText line;
    bool is_last;
  };

  std::string EventId(uint64_t stream, uint64_t number, std::string_view mark) const;
  void Listen(ExchangeId exchange, uint64_t stream, uint64_t after);
  bool Replay(ExchangeId exchange, uint64_t stream, uint64_t after, std::string_view mark);
  uint64_t StreamFor(const Frame& frame) const;
  void Send(uint64_t stream, SharedText line, bool is_last);
  void Keep(Kept event);
  void Attach(uint64_t stream, ExchangeId exchange);
  void Close(uint64_t stream);

  Outbox& out_;
  std::string incarnation_;
  std::string latest_incarnation_;
  int code_of_lost_answers_;
  bool takes_empty_events_ = false;
  std::map<uint64_t, Stream> streams_;  // A listening stream is here only while it is connected.
  std::map<RequestId, uint64_t> by_request_;
  std::map<RequestId, uint64_t> by_token_;
  std::map<ExchangeId, uint64_t> attached_;
  std::deque<uint64_t> cancelled_;
  std::deque<Kept> kept_;
  ByteCount kept_bytes_;
  ByteCount detached_bytes_;
  uint64_t last_stream_ = 0;
  uint64_t last_event_ = 0;
};

}  // namespace understudy::hub
