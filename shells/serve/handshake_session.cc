#include "shells/serve/handshake_session.h"

#include <algorithm>
#include <iterator>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/mcp/catalog.h"
#include "core/wire/compose.h"
#include "shells/serve/gate.h"

namespace understudy {
namespace {

// Older clients take an event without a message for an error.
constexpr std::string_view kFirstRevisionWithEmptyEvents = "2025-11-25";

SharedText LostAnswer(const std::string& id, const FailureStyle& style) {
  return ComposeError(
      id, style.unknown_code,
      "[understudy] The answer to this call was lost with its stream. The call may or may not have "
      "run: check its effects before you retry it.",
      JsonObject().Text("outcome", "unknown").Text("reason", "worker_lost").Build());
}

}  // namespace

HandshakeSession::HandshakeSession(const Commons& commons, Settings settings, uint64_t number,
                                   std::string id, Timeout timeout)
    : ServedSession(commons, std::move(settings), number, timeout),
      id_(std::move(id)),

      streams_(RandomText(9)),
      patience_(part(), [this] {
        RefuseHeld({503, kBadTransport, "The server did not start in time (--startup-timeout)"});
      }) {}

void HandshakeSession::Open(ExchangeId exchange, Line initialize) {
  opener_ = exchange;
  Start();
  Submit(std::move(initialize));
}

void HandshakeSession::TakeUp(const std::string& opening) {
  phase_ = Phase::kReopening;
  patience_.Set(part().Now() + settings().startup_timeout.value_or(kDefaultStartupTimeout));
  Start();
  Submit(ComposeRequest(Quote("understudy"), Method::kInitialize, opening));
}

void HandshakeSession::OnPost(ExchangeId exchange, Line line) {
  if (phase_ != Phase::kLive) return Hold({exchange, std::move(line), {}});
  const auto* single = std::get_if<Frame>(&line.content);
  const std::vector<Frame> frames =
      single != nullptr ? std::vector{*single} : std::get<Batch>(line.content).Frames();
  std::vector<Frame> requests;
  std::ranges::copy_if(frames, std::back_inserter(requests),
                       [](const Frame& frame) { return frame->kind == FrameKind::kRequest; });
  HttpServer& http = commons().http;
  if (requests.empty()) {
    http.Respond(exchange, {202});
  } else if (!streams_.OnRequests(exchange, requests)) {
    return http.Respond(
        exchange, Denied({400, kInvalidRequest, "A request with this id is already in flight"}));
  }

  for (const Frame& frame : frames) {
    if (frame->method == Method::kCancelled)
      streams_.OnCancelled(RequestId(frame->body["requestId"]));
    if (const auto answer = frame.is_response() ? streams_.ForSession(frame) : std::nullopt)
      Submit(*answer);
  }
  // In a batch, the answers that keep their ids are strays to the session.
  if (single == nullptr || !single->is_response()) Submit(std::move(line));
  Deliver();
}

void HandshakeSession::OnGet(ExchangeId exchange, const std::string& last_event_id) {
  if (phase_ != Phase::kLive) return Hold({exchange, std::nullopt, last_event_id});
  if (const std::optional<std::string> lost = streams_.OnGet(exchange, last_event_id)) {
    commons().http.SendEvent(exchange, {}, LostAnswer(*lost, settings().failures));
    commons().http.EndStream(exchange);
  }
  Deliver();
}

void HandshakeSession::OnSlow(ExchangeId exchange, bool) {
  streams_.OnSlow(exchange);
  Deliver();
}

void HandshakeSession::OnHangUp(ExchangeId exchange) {
  if (opener_ == exchange) return Close();  // Nobody will learn its id.
  std::erase_if(held_, [&](const Held& held) { return held.exchange == exchange; });
  streams_.OnHangUp(exchange);
  Deliver();
}

void HandshakeSession::Send(const SharedText& line) {
  const Line decoded = commons().to_client.Decode(line.view());
  const auto* frame = std::get_if<Frame>(&decoded.content);
  if ((phase_ == Phase::kOpening || phase_ == Phase::kReopening) && frame != nullptr &&
      frame->is_response())
    return OnOpened(*frame);
  streams_.OnLine(decoded);
  Deliver();
}

void HandshakeSession::OnOpened(const Frame& response) {
  const bool has_opened = response->kind == FrameKind::kResult;
  takes_empty_events_ = response->body["protocolVersion"].String() >= kFirstRevisionWithEmptyEvents;
  if (const std::optional<ExchangeId> opener = std::exchange(opener_, std::nullopt)) {
    if (has_opened) commons().http.AddHeader(*opener, {std::string(kSessionHeader), id_});
    commons().http.Respond(*opener, {200, response.text()});
  }
  if (!has_opened)
    return RefuseHeld({503, kBadTransport, "The server could not open the session again"});
  phase_ = phase_ == Phase::kOpening ? Phase::kLive : Phase::kListing;
  if (phase_ == Phase::kListing) Submit(ComposeNotification(Method::kInitialized, {}));
  Deliver();
}

void HandshakeSession::Flush() {
  if (phase_ == Phase::kListing && !is_closing()) JudgeTakeUp();
}

void HandshakeSession::JudgeTakeUp() {
  const SharedCatalog tools = supervisor().Tools();
  if (!tools) return;
  patience_.Set(std::nullopt);
  was_refused_ = KeepsSessionState(*tools, settings());
  if (was_refused_)
    return RefuseHeld(
        {404, kBadTransport,
         "The session's state has gone with the process that had it; open a new one"});
  phase_ = Phase::kLive;
  supervisor().Post(event::SessionResumed{});
  for (Held& held : std::exchange(held_, {}))
    held.post ? OnPost(held.exchange, *std::move(held.post))
              : OnGet(held.exchange, held.last_event_id);
  Deliver();
}

void HandshakeSession::Hold(Held held) {
  held_.push_back(std::move(held));
  if (is_closing()) RefuseHeld(ServerHasEnded());
}

void HandshakeSession::RefuseHeld(const Denial& denial) {
  const HttpResponse response = Denied(denial);
  for (const Held& held : std::exchange(held_, {})) commons().http.Respond(held.exchange, response);
  if (opener_) commons().http.Respond(*opener_, response);
  Close();
}

void HandshakeSession::Finish() {
  RefuseHeld(ServerHasEnded());
  streams_.EndAll();
  Deliver();
  ServedSession::Finish();
}

void HandshakeSession::Deliver() {
  HttpServer& http = commons().http;
  for (const Delivery& delivery : streams_.TakeDeliveries()) {
    switch (delivery.kind) {
      case Delivery::Kind::kJson:
        http.Respond(delivery.to, {200, delivery.line});
        break;
      case Delivery::Kind::kEvent:
        http.SendEvent(delivery.to, delivery.event_id, delivery.line,
                       takes_empty_events_ && !delivery.event_id.empty());
        break;
      case Delivery::Kind::kEnd:
        http.EndStream(delivery.to);
        break;
    }
  }
  SetInUse(streams_.has_connections());
}

}  // namespace understudy
