// Which HTTP response carries each message of a session that began with a handshake.
//
// A request's answer is plain JSON if nothing comes before it. Otherwise its response becomes an
// event stream, whose events are kept so that it can be resumed. The session's own stream takes
// what belongs to no request.

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/http/exchange_id.h"
#include "core/wire/line.h"

namespace understudy {

struct Delivery {
  enum class Kind {
    kJson,
    kEvent,  // With no line, it only opens the stream, and gives the client an id to resume from.
    kEnd
  };
  ExchangeId to;
  Kind kind;
  std::string event_id = {};
  SharedText line = {};
};

class Streams {
 public:
  static constexpr size_t kMostEventsKept = 1024;
  static constexpr ByteCount kMostBytesKept = Mebibytes(4);

  // `incarnation` is unique to this process's copy of the session, and has no dot.
  explicit Streams(std::string incarnation) : incarnation_(std::move(incarnation)) {
    streams_[kOwnStream].is_sse = true;
  }

  // Returns false, and does nothing, if one of the ids is in flight.
  bool OnRequests(ExchangeId exchange, const std::vector<Frame>& requests);
  void OnCancelled(const RequestId& id);
  // No answer has come yet, so the client is to get a way to resume.
  void OnSlow(ExchangeId exchange);
  // Takes up the stream of that event; with none, the session's own. If the event is another
  // incarnation's, or lost, this returns the id of a request that will never be answered.
  std::optional<std::string> OnGet(ExchangeId exchange, std::string_view last_event_id);
  void OnHangUp(ExchangeId exchange);
  // A line of the session's for its client.
  void OnLine(const Line& line);
  void EndAll();

  // Callbacks get ids that no other incarnation gives. This undoes that in the client's answer;
  // empty if it is a stray.
  std::optional<SharedText> ForSession(const Frame& answer) const;

  std::vector<Delivery> TakeDeliveries() { return std::exchange(deliveries_, {}); }
  bool has_connections() const { return !attached_.empty(); }
  bool has_calls() const { return !by_request_.empty(); }

 private:
  static constexpr uint64_t kOwnStream = 0;

  struct Stream {
    std::optional<ExchangeId> exchange;
    std::set<RequestId> awaited;
    std::vector<RequestId> tokens;
    std::string request;  // The id of its first, encoded.
    bool is_sse = false;
  };
  struct Kept {
    uint64_t stream;
    uint64_t number;
    SharedText line;
    bool is_last;
    bool was_sent;
  };

  std::string EventId(uint64_t stream, uint64_t number, const std::string& request) const;
  uint64_t StreamFor(const Frame& frame) const;
  void Send(uint64_t stream, SharedText line, bool is_last);
  void Attach(uint64_t stream, ExchangeId exchange);
  void Close(uint64_t stream);

  std::string incarnation_;
  std::map<uint64_t, Stream> streams_;
  std::map<RequestId, uint64_t> by_request_;
  std::map<RequestId, uint64_t> by_token_;
  std::map<ExchangeId, uint64_t> attached_;
  std::deque<Kept> kept_;
  ByteCount kept_bytes_;
  uint64_t last_stream_ = 0;
  uint64_t last_event_ = 0;
  std::vector<Delivery> deliveries_;
};

}  // namespace understudy
