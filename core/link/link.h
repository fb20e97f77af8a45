// One session with a server at a URL, over Streamable HTTP. It is as pure as Step.
//
// To the engine a link is a worker: one that reads all that it is sent, and exits when it has
// finished or is told to. It sends a request again only after a reply that proves it unread. Every
// other failure it reports, and the engine decides by the call's contract.

#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/action.h"
#include "core/event.h"
#include "core/link/exchange.h"
#include "core/link/replies.h"

namespace understudy::link {

class Link {
 public:
  // What outlives its connections, when another program takes over.
  struct Remains {
    bool has_handshake = false;
    SessionMarks session;
    ToolHeaders tool_headers;
    ExchangeId last_id{};
    std::vector<Frame> open_requests;  // Listens, and what the server ignores.
    bool had_stream = false;
    std::string last_event_id;  // Of that stream.

    void Carry(auto& field) {
      field("has_handshake", has_handshake);
      field("session", session);
      field("tool_headers", tool_headers);
      field("last_id", last_id);
      field("open_requests", open_requests);
      field("had_stream", had_stream);
      field("last_event_id", last_event_id);
    }
  };

  explicit Link(WorkerId worker) : worker_(worker) {}
  // It opens the stream again, and reports the open requests as cut.
  Link(WorkerId worker, Remains remains);

  // The engine's actions for its worker. They need no time, so a replay can repeat them exactly.
  void Send(const SharedText& line);
  void CloseInput();
  void Stop(Signal signal);
  // Any of the three above; it ignores other actions.
  void Perform(const Action& action);

  // An input for an exchange that is over changes nothing.
  void Receive(const Input& input);
  Deadline deadline() const;

  std::vector<Order> TakeOrders() { return std::exchange(orders_, {}); }
  // One at a time: what the engine does about one may cancel the next.
  std::optional<Event::What> TakeEvent();

  // Nothing waits to be sent, delivered or judged.
  bool is_at_rest() const;
  Remains remains() const;
  // Whether that exchange carries what the server sends unasked.
  bool IsStream(ExchangeId id) const { return stream_ && stream_->id == id; }

  // It only says goodbye, so nothing that it receives is for the client.
  bool is_leaving() const { return phase_ != Phase::kOpen; }
  // Its last event has been taken.
  bool gone() const { return phase_ == Phase::kGone && events_.empty(); }

 private:
  enum class Phase { kOpen, kLeaving, kGone };

  // A reply that may mean a forgotten session. It is held until a ping shows whether it does.
  struct Suspicion {
    Reply reply;
    std::optional<Line> answer;  // If it came under a status of success.
  };

  struct Message {
    bool is_request() const { return frame->kind == FrameKind::kRequest; }

    Frame frame;
    Exchange exchange;
    Deadline dropped_at = {};  // Once it is answered, for a server that leaves its stream open.
    std::optional<Suspicion> suspicion = {};  // Then the exchange is the ping's.
    int fruitless_attempts = 0;
    std::string resumed_from = {};
    std::set<RequestId> questions = {};  // That the server has asked in its stream.
    std::string stray_text = {};         // The last thing in its response that answered nobody.
  };

  // For what the server sends unasked.
  struct Stream {
    ExchangeId id;
    Exchange exchange = Exchange::Listen();
    Duration pause = {};
    bool is_refused = false;
  };

  struct Goodbye {
    ExchangeId id;
    Exchange exchange;
  };

  void Settle();
  void PostWaiting();
  bool MustWait(const Frame& frame);
  void Post(const Frame& frame);
  // Returns whether the server must be told too.
  bool Cancel(const Frame& cancellation);
  Exchange* Find(ExchangeId id);
  void Drop(ExchangeId id);
  void Expire();

  void OnMessageOpened(Message& message, const Opened& opened);
  void OnMessageRefused(ExchangeId id, const Refused& refused);
  void OnMessageEnded(ExchangeId id, const Ended& ended);
  bool TryToResume(Message& message, const Refused* refused, bool ended_in_order);
  bool TryToRepeat(Message& message, const Refused* refused);
  void Judge(ExchangeId id, const Reply& reply);
  void Fail(ExchangeId id, event::RequestFailed failed);
  void OnUndelivered(const Frame& frame, const event::RequestFailed& failed);

  void Suspect(ExchangeId id, Suspicion suspicion);
  // With what has become of the ping: empty, unless it was refused.
  void EndSuspicion(ExchangeId id, const std::optional<Reply>& ping);
  void ForgetSession();

  void Deliver(ExchangeId carrier, Line line);
  std::optional<ExchangeId> FindAnswered(ExchangeId carrier, const Frame& response) const;
  void OnAnswered(Message& message, const Frame& response, Line& line);

  void OpenStream();
  void OnStreamEnded(const Refused* refused, bool ended_in_order);

  void Report(event::RequestFailed failed, const Frame* request);
  void Say(std::string_view line);
  void Leave();
  void Exit();

  WorkerId worker_;
  Phase phase_ = Phase::kOpen;
  bool input_closed_ = false;
  Instant now_{};  // Of the latest input.

  bool has_handshake_ = false;
  SessionMarks session_;
  ToolHeaders tool_headers_;
  std::optional<event::RequestFailed> end_of_session_;

  ExchangeId last_id_{};
  std::vector<Frame> waiting_;
  std::map<ExchangeId, Message> messages_;
  std::vector<ExchangeId> not_to_be_passed_;
  std::optional<Stream> stream_;
  std::optional<Goodbye> goodbye_;

  std::vector<Order> orders_;
  std::deque<Event::What> events_;
};

}  // namespace understudy::link
