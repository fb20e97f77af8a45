#include "shells/remote/remote_session.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

using Fate = event::RequestFailed::Fate;

constexpr Duration kLingering = 1s;
constexpr Duration kLongestGoodbye = 1s;
constexpr Duration kLongestDelivery = 10s;  // Of what needs no answer.

constexpr Duration kPauseBeforeResuming = 100ms;
constexpr Duration kLongestPauseBeforeResuming = 30s;
constexpr int kMostFruitlessAttempts = 5;
constexpr std::string_view kEventStream = "text/event-stream";

bool IsOfHandshake(const Frame& frame) {
  return frame->method == Method::kInitialize || frame->method == Method::kInitialized;
}

bool MayPass(const Reply& reply) {
  return reply.status == 429 || (reply.status >= 500 && reply.status != 501);
}

}  // namespace

void RemoteSession::Send(const SharedText& line) { waiting_.push_back(Reread(line)); }

void RemoteSession::SendSignal(const action::SignalWorker& signal) {
  stopped_ = true;
  killed_ = killed_ || signal.signal == Signal::kKill;
}

void RemoteSession::Flush() {
  if (!stopped_) PostWaiting();
  // A listen has no end of its own.
  const auto is_awaited = [](const Message& message) {
    return !message.dropped_at && message.frame->method != Method::kListen;
  };
  if (!paused_ && !stopped_) {
    Deadline earliest;
    for (auto message = messages_.begin(); message != messages_.end();) {
      if (Advance(*message)) {
        message = messages_.erase(message);
      } else {
        KeepEarliest(earliest, (message++)->dropped_at);
      }
    }
    linger_.Set(earliest);
    PostWaiting();
    AdvanceStream();
  }
  if (stopped_ ||
      (input_closed_ && waiting_.empty() && std::ranges::none_of(messages_, is_awaited)))
    Finish();
}

// Nothing can be sent before the session has its id, nor be expected to work before `initialized`
// has arrived.
void RemoteSession::PostWaiting() {
  const auto is_opening = [](const Message& message) {
    return IsOfHandshake(message.frame) && !message.dropped_at;
  };
  bool holds = !waiting_.empty() && std::ranges::any_of(messages_, is_opening);
  for (const Frame& frame : std::exchange(waiting_, {})) {
    if (frame->method == Method::kCancelled && !Cancel(frame)) continue;
    if (end_of_session_ && !frame.is_response()) {
      if (frame->kind == FrameKind::kRequest) Report(*end_of_session_, &frame);
    } else if (holds && !frame.is_response()) {
      waiting_.push_back(frame);
    } else {
      Post(frame);
      holds = holds || IsOfHandshake(frame);
    }
  }
}

void RemoteSession::Post(const Frame& frame) {
  if (frame->method == Method::kInitialize) {
    has_handshake_ = false;
    session_id_.clear();
    version_.clear();
    stream_.reset();
  }
  if (frame->version && !has_handshake_) version_ = frame->version.String();
  std::vector<Header> headers = HeadersOfSession(Cat("application/json, ", kEventStream));
  headers.push_back({"Content-Type", "application/json"});
  if (!has_handshake_ && !version_.empty() && !frame.is_response()) {
    for (const Header& mirrored : upstream_.tool_headers.Mirror(frame))
      headers.push_back({mirrored.name, EncodeHeaderValue(mirrored.value)});
  }
  const Timeout limit = frame->kind == FrameKind::kRequest ? Timeout() : kLongestDelivery;
  messages_.emplace_back(upstream_, frame, std::move(headers), limit).exchange.Advance();
}

// No answer is due any longer, so its stream would stay open for ever. In revision 2026-07-28,
// closing that is all there is to do.
bool RemoteSession::Cancel(const Frame& cancellation) {
  const RequestId id(cancellation->body["requestId"]);
  const auto is_meant = [&](const Frame& frame) {
    return frame->kind == FrameKind::kRequest && frame->id == id &&
           frame->method != Method::kInitialize;
  };
  if (std::erase_if(waiting_, is_meant) > 0) return false;
  const auto message = std::ranges::find_if(messages_, is_meant, &Message::frame);
  if (message == messages_.end()) return has_handshake_;
  const bool may_be_sent = message->exchange.may_be_sent();
  messages_.erase(message);
  return has_handshake_ && may_be_sent;
}

std::vector<Header> RemoteSession::HeadersOfSession(std::string_view accepted) const {
  std::vector<Header> headers{{"Accept", std::string(accepted)}};
  if (!session_id_.empty()) {
    headers.push_back({std::string(kSessionHeader), session_id_});
    headers.push_back({std::string(kNoTakeUpHeader), "1"});
  }
  if (!version_.empty())
    headers.push_back({std::string(kVersionHeader), EncodeHeaderValue(version_)});
  return headers;
}

bool RemoteSession::Advance(Message& message) {
  std::vector<RawLine> lines = message.exchange.Advance();
  if (message.frame->method == Method::kInitialize && message.exchange.has_opened())
    session_id_ = message.exchange.session_id();
  for (RawLine& raw : lines) Deliver(std::move(raw), &message);
  if (message.dropped_at) return message.exchange.end() || IsDue(message.dropped_at, sink_.Now());
  if (message.frame->kind != FrameKind::kRequest && message.exchange.has_opened()) {
    message.dropped_at = sink_.Now() + kLingering;
    if (message.frame->method == Method::kInitialized) OpenStream();
    return message.exchange.end().has_value();
  }
  if (!message.exchange.end() || TryToResume(message) || TryToRepeat(message)) return false;
  OnEnded(message);
  return true;
}

bool RemoteSession::TryToResume(Message& message) {
  Exchange& exchange = message.exchange;
  if (message.frame->kind != FrameKind::kRequest || session_id_.empty() ||
      exchange.last_event_id().empty() || Is<Exchange::Refusal>(*exchange.end()))
    return false;
  // A server that wants to be polled says how often, and may have nothing new for a long time.
  const auto* accepted = std::get_if<Exchange::Accepted>(&*exchange.end());
  const bool polls = exchange.retry() && accepted != nullptr && accepted->is_stream;
  const bool has_advanced =
      std::exchange(message.resumed_from, exchange.last_event_id()) != exchange.last_event_id();
  message.fruitless_attempts = has_advanced || polls ? 0 : message.fruitless_attempts + 1;
  if (message.fruitless_attempts == kMostFruitlessAttempts) return false;
  const Duration own_pause = kPauseBeforeResuming * (1 << message.fruitless_attempts);
  exchange.Resume(
      HeadersOfSession(kEventStream),
      std::max(own_pause, std::min(exchange.retry().value_or(0s), kLongestPauseBeforeResuming)));
  return true;
}

// An answer or a notification does no harm twice, and the core will not send it again.
bool RemoteSession::TryToRepeat(Message& message) {
  const auto* refusal = std::get_if<Exchange::Refusal>(&message.exchange.end().value());
  const Duration asked = refusal != nullptr ? refusal->reply.retry_after : 0s;
  if (message.frame->kind == FrameKind::kRequest || IsOfHandshake(message.frame) ||
      (refusal != nullptr && !MayPass(refusal->reply)) || asked > kLongestPauseBeforeResuming ||
      ++message.fruitless_attempts == kMostFruitlessAttempts)
    return false;
  message.exchange.Repeat(
      std::max(asked, kPauseBeforeResuming * (1 << message.fruitless_attempts)));
  return true;
}

// The call that waits for a lost answer would wait for ever.
void RemoteSession::OnUndelivered(const Frame& frame, const event::RequestFailed& failed) {
  Say(Cat("understudy could not deliver ",
          frame.is_response() ? "the client's answer" : "a notification", ": the server ",
          failed.why));
  const auto asker = std::ranges::find_if(messages_, [&](const Message& message) {
    return !message.dropped_at && frame.is_response() && message.questions.contains(frame->id);
  });
  if (asker == messages_.end()) return;
  Report({.worker = id_,
          .id = {},
          .fate = Fate::kCut,
          .why = "did not take the answer to its question, and " + failed.why},
         &asker->frame);
  messages_.erase(asker);
}

void RemoteSession::Say(std::string_view line) {
  sink_(event::WorkerStderr{id_, SharedText(Cat(line, "\n"))});
}

void RemoteSession::OnEnded(const Message& message) {
  const Frame& frame = message.frame;
  const bool is_request = frame->kind == FrameKind::kRequest;
  event::RequestFailed failed{.worker = id_,
                              .id = {},
                              .fate = Fate::kCut,
                              .why = "sent no answer",
                              .detail = message.detail};
  const Exchange::End& end = *message.exchange.end();
  if (const auto* broken = std::get_if<Exchange::Broken>(&end)) {
    failed.fate = broken->fate;
    failed.why = broken->why;
  } else if (const auto* refusal = std::get_if<Exchange::Refusal>(&end)) {
    std::variant<SharedText, event::RequestFailed> verdict = JudgeReply(refusal->reply, frame);
    if (const auto* error = std::get_if<SharedText>(&verdict)) {
      if (is_request && !message.exchange.is_resumed())
        return sink_(event::WorkerLine{id_, decoder_.Decode(error->view())});
      failed.fate = Fate::kRefused;
    } else {
      failed = std::get<event::RequestFailed>(std::move(verdict));
    }
  }

  // With no session to be told unknown, an outage is the only sign that the server may be another.
  const bool is_outage = failed.fate == Fate::kUnreachable && session_id_.empty();
  const bool breaks_handshake =
      frame->method == Method::kInitialize ||
      (frame->method == Method::kInitialized && failed.fate != Fate::kRefused);
  failed.ends_session = failed.ends_session || is_outage || breaks_handshake;
  if (failed.ends_session && !end_of_session_) {
    end_of_session_ = failed;
    if (failed.fate == Fate::kCut) end_of_session_->fate = Fate::kUnreachable;
  }
  // What answers a resumption says nothing of the request.
  if (message.exchange.is_resumed()) {
    failed.fate = Fate::kCut;
    failed.why = "did not finish its answer, and " + failed.why;
  }
  if (!is_request && !IsOfHandshake(frame)) OnUndelivered(frame, failed);
  if (is_request || failed.ends_session) Report(std::move(failed), is_request ? &frame : nullptr);
}

void RemoteSession::Report(event::RequestFailed failed, const Frame* frame) {
  failed.worker = id_;
  failed.id = frame != nullptr ? (*frame)->id_text.text() : "";
  sink_(std::move(failed));
}

// Text that is no message is dropped, and the end of its request then tells of it.
void RemoteSession::Deliver(RawLine raw, Message* carrier) {
  Line line = decoder_.Decode(std::move(raw));
  if (const auto* error = std::get_if<Frame>(&line.content);
      error != nullptr && (*error)->kind == FrameKind::kError)
    line = decoder_.Decode(upstream_.credentials.MaskJson(line.text.view()));
  std::vector<Frame> frames;
  Match(
      line.content, [&](const Frame& frame) { frames = {frame}; },
      [&](const Batch& batch) {
        if (batch.trailer.empty()) frames = batch.Frames();
      },
      [&](const Oversize& oversize) { frames = oversize.Outlines(); }, [](const auto&) {});
  for (const Frame& frame : frames) {
    if (frame->kind == FrameKind::kRequest && carrier != nullptr)
      carrier->questions.insert(frame->id);
    if (!frame.is_response()) continue;
    const auto is_answered = [&](const Message& message) {
      const RequestId& id = message.frame->id;
      return message.frame->kind == FrameKind::kRequest && !message.dropped_at &&
             (id == frame->id || (&message == carrier && id == frame->id.Twin()));
    };
    Message* answered = carrier != nullptr && is_answered(*carrier) ? carrier : nullptr;
    for (auto other = messages_.begin(); answered == nullptr && other != messages_.end(); ++other) {
      if (is_answered(*other)) answered = &*other;
    }
    if (answered != nullptr) {
      OnAnswered(*answered, frame, line);
    } else if (!frame->id.valid() && Is<Frame>(line.content)) {
      if (carrier != nullptr) carrier->detail = Abridge(frame->body["message"].String(), 500);
      return;
    }
  }
  if (!frames.empty()) sink_(event::WorkerLine{id_, std::move(line)});
}

void RemoteSession::OnAnswered(Message& message, const Frame& response, Line& line) {
  message.dropped_at = sink_.Now() + kLingering;
  if (response->kind != FrameKind::kResult) return;
  if (message.frame->method == Method::kInitialize) {
    has_handshake_ = true;
    version_ = response->body["protocolVersion"].String();
    OpenStream();
  }
  if (message.frame->method != Method::kToolsList || has_handshake_ || !Is<Frame>(line.content))
    return;
  const std::vector<std::string> invalid = upstream_.tool_headers.Learn(response->body["tools"]);
  for (const std::string& tool : invalid)
    Say(Cat("understudy leaves out the tool ", Printable(Abridge(tool, 100)),
            ": its x-mcp-header is invalid"));
  if (!invalid.empty()) line = decoder_.Decode(WithoutTools(response, invalid).view());
}

// First before `initialized`, so that the server can ask for the roots at once; and again after it,
// if that was too soon.
void RemoteSession::OpenStream() {
  if (has_handshake_ && (!stream_ || (stream_->end() && !stream_->has_opened())))
    stream_.emplace(upstream_, "GET", HeadersOfSession(kEventStream), SharedText());
}

void RemoteSession::AdvanceStream() {
  if (!stream_ || end_of_session_) return;
  for (RawLine& raw : stream_->Advance()) {
    stream_pause_ = {};
    Deliver(std::move(raw), nullptr);
  }
  if (!stream_->end()) return;
  const auto* refusal = std::get_if<Exchange::Refusal>(&*stream_->end());
  // A server that has no such stream may answer 404 as well.
  const bool may_pass =
      refusal != nullptr ? MayPass(refusal->reply) : Is<Exchange::Broken>(*stream_->end());
  if (!stream_->has_opened() && !may_pass) return;
  if (refusal != nullptr && SaysSessionIsUnknown(refusal->reply, {})) {
    end_of_session_ = {.worker = id_,
                       .id = {},
                       .fate = Fate::kSessionUnknown,
                       .ends_session = true,
                       .why = "has forgotten the session"};
    return Report(*end_of_session_, nullptr);
  }
  stream_pause_ = std::clamp(2 * stream_pause_, kPauseBeforeResuming, kLongestPauseBeforeResuming);
  stream_->Resume(HeadersOfSession(kEventStream),
                  std::max(stream_pause_, stream_->retry().value_or(0s)));
}

void RemoteSession::Finish() {
  stopped_ = true;
  messages_.clear();
  stream_.reset();
  if (!goodbye_ && !session_id_.empty() && !end_of_session_)
    goodbye_.emplace(upstream_, "DELETE", HeadersOfSession("application/json"), SharedText(),
                     kLongestGoodbye);
  if (goodbye_) goodbye_->Advance();
  if (goodbye_ && !goodbye_->end() && !killed_) return;
  if (!std::exchange(exited_, true)) {
    sink_(event::WorkerExited{id_});
    sink_(event::WorkerOutputEnded{id_});
  }
  if (killed_ && !std::exchange(gone_, true)) sink_(event::WorkerGone{id_, std::nullopt});
}

}  // namespace understudy
