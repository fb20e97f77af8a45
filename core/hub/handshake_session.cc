#include "core/hub/handshake_session.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

// Older clients take an event without a message for an error.
constexpr std::string_view kFirstRevisionWithEmptyEvents = "2025-11-25";
constexpr Duration kLongestWaitForInitialized = 2s;

}  // namespace

HandshakeSession::HandshakeSession(const Plan& plan, Outbox& out, SessionNumber number,
                                   std::string id, std::string incarnation)
    : plan_(plan),
      out_(out),
      link_(out, {number}),
      id_(std::move(id)),
      streams_(out, std::move(incarnation), plan.settings.failures.unknown_code) {}

void HandshakeSession::Open(ExchangeId exchange, Line initialize, bool can_be_taken_up) {
  opener_ = exchange;
  may_have_moved_on_ = can_be_taken_up;
  link_.Send(std::move(initialize));
}

void HandshakeSession::TakeUp(const std::string& opening) {
  phase_ = Phase::kReopening;
  was_taken_up_ = true;
  link_.Send(ComposeRequest(Quote("understudy"), Method::kInitialize, opening));
}

void HandshakeSession::OnFoundNew() {
  is_new_ = true;
  if (phase_ == Phase::kListing && !link_.closing()) phase_ = Phase::kLive;
}

void HandshakeSession::OnPost(ExchangeId exchange, Line line) {
  may_have_moved_on_ = false;
  const auto* single = std::get_if<Frame>(&line.content);
  const std::vector<Frame> frames = FramesIn(line);
  std::vector<Frame> requests;
  std::ranges::copy_if(frames, std::back_inserter(requests),
                       [](const Frame& frame) { return frame->kind == FrameKind::kRequest; });
  has_been_asked_ |= !requests.empty();
  if (requests.empty()) {
    out_.Respond(exchange, {202});
  } else if (!streams_.OnRequests(exchange, requests)) {
    return out_.Respond(
        exchange, Denied({400, kInvalidRequest, "A request with this id is already in flight"}));
  }
  for (const Frame& frame : frames) {
    if (const auto answer = frame.is_response() ? streams_.ForSession(frame) : std::nullopt) {
      questions_.erase(Reread(*answer)->id);
      link_.Send(*answer);
    }
  }
  // In a batch, the answers that keep their ids are strays to the session.
  const bool is_dealt_with =
      single != nullptr &&
      (single->is_response() || (was_taken_up_ && (*single)->method == Method::kInitialized));
  if (!is_dealt_with) link_.Send(std::move(line));
  for (const Frame& frame : frames) {
    if (frame->method == Method::kCancelled)
      streams_.OnCancelled(RequestId(frame->body["requestId"]));
  }
}

void HandshakeSession::OnHangUp(ExchangeId exchange) {
  if (opener_ == exchange) return link_.Close("its client left before it had learnt its id");
  streams_.OnHangUp(exchange);
}

void HandshakeSession::OnLine(const SharedText& line) {
  const Line decoded = out_.DecodeOutput(line);
  const auto* frame = std::get_if<Frame>(&decoded.content);
  if (phase_ <= Phase::kReopening && frame != nullptr && frame->is_response())
    return OnOpened(*frame);
  if (frame != nullptr && (*frame)->kind == FrameKind::kRequest) questions_.insert((*frame)->id);
  if (frame != nullptr && (*frame)->method == Method::kCancelled)
    questions_.erase(RequestId((*frame)->body["requestId"]));
  streams_.OnLine(decoded);
}

void HandshakeSession::OnOpened(const Frame& response) {
  const bool has_opened = response->kind == FrameKind::kResult;
  if (const std::optional<ExchangeId> opener = std::exchange(opener_, std::nullopt)) {
    HttpResponse answer{200, response.text()};
    if (has_opened) answer.headers.push_back({std::string(kSessionHeader), id_});
    out_.Respond(*opener, std::move(answer));
  }
  if (!has_opened) return Refuse({503, kBadTransport, "The server could not open the session"});
  if (response->body["protocolVersion"].String() >= kFirstRevisionWithEmptyEvents)
    streams_.AllowEmptyEvents();
  if (was_taken_up_) link_.Send(ComposeNotification(Method::kInitialized, {}));
  phase_ = was_taken_up_ && !is_new_ ? Phase::kListing : Phase::kLive;
  link_.OnUsed();
}

void HandshakeSession::OnTools(const SharedCatalog& tools) {
  if (phase_ != Phase::kListing || link_.closing()) return;
  if (KeepsSessionState(*tools, plan_.settings))
    return Refuse({404, kBadTransport,
                   "The session's state has gone with the process that had it; open a new one"});
  phase_ = Phase::kLive;
  out_.Add(Post{link_.number(), event::SessionResumed{}});
}

void HandshakeSession::OnEnded() {
  link_.OnClosing();
  if (!live()) Refuse(ServerHasEnded());
  streams_.EndAll();
}

void HandshakeSession::OnTick() {
  if (!IsDue(deadline(), out_.now())) return;
  if (!live()) return Refuse(ServerIsLate());
  link_.Close(may_have_moved_on_ ? "its client has gone on to another replica"
                                 : Cat("it was unused for ", Spell(*plan_.session_timeout),
                                       " (--session-timeout)"));
}

Deadline HandshakeSession::deadline() const {
  if (link_.closing() || phase_ == Phase::kOpening) return std::nullopt;
  if (!live())
    return link_.used_at() + plan_.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  if (in_use()) return std::nullopt;
  return After(link_.used_at(),
               may_have_moved_on_ ? kLongestWaitForInitialized : plan_.session_timeout);
}

void HandshakeSession::Refuse(Denial denial) {
  if (refusal_) return;
  if (opener_) out_.Respond(*opener_, Denied(denial));
  link_.Close(denial.message);
  refusal_ = std::move(denial);
}

}  // namespace understudy::hub
