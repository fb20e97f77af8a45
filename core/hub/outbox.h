// What the hub can ask of its shell, which performs these in order.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "core/action.h"
#include "core/base/ids.h"
#include "core/event.h"
#include "core/http/admission.h"
#include "core/http/exchange_id.h"
#include "core/http/messages.h"
#include "core/wire/decoder.h"

namespace understudy::hub {

// One State with its workers. Numbered from 1, and never reused.
enum class SessionNumber : uint64_t {};
inline constexpr SessionNumber kNobody{};

struct Respond {
  ExchangeId to;
  HttpResponse response;
};

// Begins the event stream if need be, with `headers`. With neither id nor line it is a comment.
struct SendEvent {
  ExchangeId to;
  std::string id = {};
  SharedText line = {};
  std::vector<Header> headers = {};
};

struct EndStream {
  ExchangeId to;
};

// A window is an instance of `understudy --share`, which speaks lines of MCP over a socket.
struct SendToWindow {
  ExchangeId to;
  SharedText line;
};
struct CloseWindow {
  ExchangeId to;
};

// Its steps come back through Hub::OnSessionActed, up to its Exit.
struct StartSession {
  SessionNumber session;
  bool shared = false;    // For Settings::shared.
  bool confined = false;  // Its workers are all trial copies.
};

struct Post {
  SessionNumber session;
  Event::What what;
};

// With no session, a rollover builds and verifies what the next will start. Each is answered by
// Hub::OnCodePrepared.
struct Build {};
struct VerifyRelease {};

struct Log {
  std::string message;
};

struct StopListening {};
// Once the clients have what they were sent, or at `latest`.
struct Finish {
  Instant latest;
};

using Action =
    std::variant<Respond, SendEvent, EndStream, SendToWindow, CloseWindow, StartSession, Post,
                 Build, VerifyRelease, action::RolloverOutcome, Log, StopListening, Finish>;

// For a call that may have run, and whose answer we no longer have.
SharedText ComposeLostAnswer(std::string_view id, int code);

// The actions of one turn, and the HTTP requests that still await the end of their responses.
class Outbox {
 public:
  void Open(ExchangeId exchange, Accepts accepts) { open_.emplace(exchange, Exchange{accepts}); }
  // These two require that it is open.
  void Assign(ExchangeId exchange, SessionNumber owner) { open_.at(exchange).owner = owner; }
  bool TakesEvents(ExchangeId exchange) const { return open_.at(exchange).accepts.events; }
  // Nobody while it waits for a session, and once it is over.
  SessionNumber OwnerOf(ExchangeId exchange) const;
  void Forget(ExchangeId exchange) { open_.erase(exchange); }

  // A message goes as an event to a client that takes nothing else.
  void Respond(ExchangeId exchange, HttpResponse response);
  // With no line, it only opens the stream, and may give the client an id to resume from.
  void SendEvent(ExchangeId exchange, std::string id = {}, SharedText line = {});
  void EndStream(ExchangeId exchange);

  void Add(Action action) { actions_.push_back(std::move(action)); }
  std::vector<Action> Take() { return std::exchange(actions_, {}); }

  Line DecodeInput(ByteBuffer line) { return from_client_.Decode(RawLine{std::move(line)}); }
  Line DecodeOutput(const SharedText& line) { return to_client_.Decode(line.view()); }
  size_t open_exchanges() const { return open_.size(); }

  // The time of the latest event. It never runs backwards.
  Instant now() const { return now_; }
  void AdvanceTo(Instant time) { now_ = std::max(now_, time); }

 private:
  struct Exchange {
    Accepts accepts;
    SessionNumber owner = kNobody;
  };

  std::map<ExchangeId, Exchange> open_;
  std::vector<Action> actions_;
  Decoder from_client_{Decoder::Source::kClient};
  Decoder to_client_{Decoder::Source::kWorker};
  Instant now_{};
};

}  // namespace understudy::hub
