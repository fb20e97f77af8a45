#include "core/link/link.h"

#include <algorithm>

#include "core/base/doubling.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::link {
namespace {

using Fate = event::RequestFailed::Fate;

constexpr Duration kLingering = 1s;
constexpr Duration kLongestGoodbye = 1s;
constexpr Duration kLongestDelivery = 10s;  // Of what needs no answer.
constexpr Duration kLongestPing = 3s;

constexpr Doubling kPauses{100ms, 30s};
constexpr Duration kLongestAskedPause = 10min;  // For an answer that is on its way.
// With pauses that double, these take three seconds and 25. A server that says that it is busy is
// still there, and may yet have the answer.
constexpr int kMostAttempts = 5;
constexpr int kMostAttemptsWhileBusy = 8;

constexpr std::string_view kPingId = R"("understudy-session")";
constexpr size_t kLongestStrayText = size_t{64} * 1024;

bool IsOfHandshake(const Frame& frame) {
  return frame->method == Method::kInitialize || frame->method == Method::kInitialized;
}

// Neither log text around a response nor a part of one can come over HTTP, but by a fault.
std::vector<Frame> MessagesIn(const Line& line) {
  if (const auto* oversize = std::get_if<Oversize>(&line.content)) return oversize->Outlines();
  const auto* batch = std::get_if<Batch>(&line.content);
  return batch != nullptr && !batch->trailer.empty() ? std::vector<Frame>() : FramesIn(line);
}

Reply ReplyTo(const Exchange& exchange, Refused refused) {
  return {std::move(refused), exchange.named_session(), !exchange.origin().empty()};
}

// Report() says whose it is.
event::RequestFailed Failure(Fate fate, std::string why, std::string detail = {}) {
  return {.worker = {}, .id = {}, .fate = fate, .why = std::move(why), .detail = std::move(detail)};
}

event::RequestFailed Forgotten(Fate fate, std::string detail) {
  event::RequestFailed failed = Failure(fate, "has forgotten the session", std::move(detail));
  failed.ends_session = true;
  return failed;
}

Fate FateOf(Ended::How how) {
  if (how == Ended::How::kUnreachable) return Fate::kUnreachable;
  return how == Ended::How::kImpossible ? Fate::kRefused : Fate::kCut;
}

Line DecodeOurs(const SharedText& text) {
  return Decoder(Decoder::Source::kWorker).Decode(text.view());
}

}  // namespace

Link::Link(WorkerId worker, Remains remains)
    : worker_(worker),
      has_handshake_(remains.has_handshake),
      session_(std::move(remains.session)),
      tool_headers_(std::move(remains.tool_headers)),
      last_id_(remains.last_id) {
  for (const Frame& request : remains.open_requests)
    Report(Failure(Fate::kCut, "was hung up on for an upgrade"), &request);
  if (!remains.had_stream) return;
  Exchange& exchange = stream_.emplace(Stream{Increment(last_id_)}).exchange;
  exchange.OnOpened({.is_stream = true});
  exchange.OnEnded({.last_event_id = remains.last_event_id});
  exchange.ResumeAt(now_);
}

bool Link::is_at_rest() const {
  const auto is_unsettled = [](const auto& entry) {
    const Message& message = entry.second;
    return !message.dropped_at && (!message.is_request() || message.suspicion);
  };
  return !is_leaving() && !input_closed_ && !end_of_session_ && waiting_.empty() &&
         orders_.empty() && events_.empty() && std::ranges::none_of(messages_, is_unsettled);
}

Link::Remains Link::remains() const {
  Remains remains{has_handshake_, session_, tool_headers_, last_id_, {}, false, {}};
  for (const auto& [id, message] : messages_) {
    if (!message.dropped_at) remains.open_requests.push_back(message.frame);
  }
  remains.had_stream = stream_ && (!stream_->is_refused || stream_->exchange.has_opened());
  if (stream_) remains.last_event_id = stream_->exchange.last_event_id();
  return remains;
}

void Link::Send(const SharedText& line) {
  if (is_leaving()) return;
  const Frame frame = Reread(line);
  if (frame->method != Method::kCancelled || Cancel(frame)) waiting_.push_back(frame);
  Settle();
}

void Link::CloseInput() {
  input_closed_ = true;
  Settle();
}

void Link::Stop(Signal signal) {
  Leave();
  if (signal != Signal::kKill || phase_ == Phase::kGone) return;
  if (goodbye_) Exit();
  phase_ = Phase::kGone;
  events_.emplace_back(event::WorkerGone{worker_, std::nullopt});
}

void Link::Perform(const Action& action) {
  Match(
      action, [&](const action::SendToWorker& send) { Send(send.line); },
      [&](action::CloseWorkerInput) { CloseInput(); },
      [&](const action::SignalWorker& signal) { Stop(signal.signal); }, [](const auto&) {});
}

void Link::Receive(const Input& input) {
  now_ = std::max(now_, input.at);
  const ExchangeId id = input.exchange;
  Exchange* const exchange = Find(id);
  if (!Is<Tick>(input.what) && (exchange == nullptr || exchange->begins_at())) return;
  const bool is_message = messages_.contains(id);
  Match(
      input.what, [&](Tick) { Expire(); },
      [&](const Opened& opened) {
        exchange->OnOpened(opened);
        if (is_message) OnMessageOpened(messages_.at(id), opened);
      },
      [&](const Received& received) {
        if (!goodbye_) Deliver(id, received.line);
      },
      [&](const Refused& refused) {
        if (std::optional<Request> better = exchange->Correct(refused, session_))
          return orders_.push_back({id, *std::move(better)});
        if (goodbye_) return Exit();
        is_message ? OnMessageRefused(id, refused) : OnStreamEnded(&refused, false);
      },
      [&](const Ended& ended) {
        exchange->OnEnded(ended);
        if (goodbye_) return Exit();
        is_message ? OnMessageEnded(id, ended)
                   : OnStreamEnded(nullptr, ended.how == Ended::How::kInOrder);
      });
  Settle();
}

Deadline Link::deadline() const {
  Deadline earliest = stream_ ? stream_->exchange.begins_at() : std::nullopt;
  for (const auto& [id, message] : messages_) {
    KeepEarliest(earliest, message.dropped_at);
    KeepEarliest(earliest, message.exchange.begins_at());
  }
  return earliest;
}

std::optional<Event::What> Link::TakeEvent() {
  if (events_.empty()) return std::nullopt;
  Event::What event = std::move(events_.front());
  events_.pop_front();
  return event;
}

// ---- What the engine sends

void Link::Settle() {
  if (is_leaving()) return;
  PostWaiting();
  // A listen has no end of its own.
  const auto is_awaited = [](const auto& entry) {
    return !entry.second.dropped_at && entry.second.frame->method != Method::kListen;
  };
  if (input_closed_ && waiting_.empty() && std::ranges::none_of(messages_, is_awaited)) Leave();
}

void Link::PostWaiting() {
  bool holds = false;
  for (const Frame& frame : std::exchange(waiting_, {})) {
    if (frame.is_response()) {
      Post(frame);
    } else if (end_of_session_) {
      if (frame->kind == FrameKind::kRequest) Report(*end_of_session_, &frame);
    } else {
      holds = holds || MustWait(frame);
      holds ? waiting_.push_back(frame) : Post(frame);
    }
  }
}

// Requests can overtake one another. Nothing can be sent before the session has its id, nor be
// expected to work before `initialized` has arrived. And a late cancellation would end a new
// request that has the old one's id.
bool Link::MustWait(const Frame& frame) {
  std::erase_if(not_to_be_passed_, [&](ExchangeId id) {
    return !messages_.contains(id) || messages_.at(id).dropped_at;
  });
  return std::ranges::any_of(not_to_be_passed_, [&](ExchangeId id) {
    const Frame& earlier = messages_.at(id).frame;
    return IsOfHandshake(earlier) || RequestId(earlier->body["requestId"]) == frame->id;
  });
}

void Link::Post(const Frame& frame) {
  if (frame->method == Method::kInitialize) {
    has_handshake_ = false;
    session_ = {};
    if (stream_) Drop(stream_->id);
  }
  if (frame->version && !has_handshake_) session_.version = frame->version.String();
  std::vector<Header> headers;
  if (!has_handshake_ && !session_.version.empty() && !frame.is_response()) {
    for (const Header& mirrored : tool_headers_.Mirror(frame))
      headers.push_back({mirrored.name, EncodeHeaderValue(mirrored.value)});
  }
  const Timeout limit = frame->kind == FrameKind::kRequest ? Timeout() : kLongestDelivery;
  Message message{frame, Exchange::Post(frame.text(), std::move(headers), limit)};
  orders_.push_back({Increment(last_id_), message.exchange.Begin(session_)});
  messages_.emplace(last_id_, std::move(message));
  if (IsOfHandshake(frame) || frame->method == Method::kCancelled)
    not_to_be_passed_.push_back(last_id_);
}

// No answer is due any longer, so its stream would stay open for ever. In revision 2026-07-28,
// closing that is all there is to do.
bool Link::Cancel(const Frame& cancellation) {
  const RequestId id(cancellation->body["requestId"]);
  std::erase_if(events_, [&](const Event::What& event) {
    const auto* failed = std::get_if<event::RequestFailed>(&event);
    return failed != nullptr && !failed->ends_session && RequestId(JsonView(failed->id)) == id;
  });
  const auto is_meant = [&](const Frame& frame) {
    return frame->kind == FrameKind::kRequest && frame->id == id &&
           frame->method != Method::kInitialize;
  };
  if (std::erase_if(waiting_, is_meant) > 0) return false;
  const auto message = std::ranges::find_if(messages_, [&](const auto& entry) {
    return is_meant(entry.second.frame) && !entry.second.dropped_at;
  });
  if (message != messages_.end()) Drop(message->first);
  return has_handshake_;
}

Exchange* Link::Find(ExchangeId id) {
  if (goodbye_ && goodbye_->id == id) return &goodbye_->exchange;
  if (IsStream(id) && !stream_->is_refused) return &stream_->exchange;
  const auto message = messages_.find(id);
  return message != messages_.end() ? &message->second.exchange : nullptr;
}

void Link::Drop(ExchangeId id) {
  orders_.push_back({id, HangUp{}});
  messages_.erase(id);
  if (IsStream(id)) stream_.reset();
}

void Link::Expire() {
  std::vector<ExchangeId> lingering;
  for (auto& [id, message] : messages_) {
    if (IsDue(message.dropped_at, now_)) {
      lingering.push_back(id);
    } else if (IsDue(message.exchange.begins_at(), now_)) {
      orders_.push_back({id, message.exchange.Begin(session_)});
    }
  }
  for (const ExchangeId id : lingering) Drop(id);
  if (stream_ && IsDue(stream_->exchange.begins_at(), now_))
    orders_.push_back({stream_->id, stream_->exchange.Begin(session_)});
}

// ---- What becomes of a message

void Link::OnMessageOpened(Message& message, const Opened& opened) {
  if (message.frame->method == Method::kInitialize && !message.exchange.is_resumed()) {
    session_.id = opened.session_id;
    session_.origin = message.exchange.origin();
  }
  if (message.is_request()) return;
  message.dropped_at = now_ + kLingering;
  if (message.frame->method == Method::kInitialized) OpenStream();
}

void Link::OnMessageRefused(ExchangeId id, const Refused& refused) {
  Message& message = messages_.at(id);
  const Reply reply = ReplyTo(message.exchange, refused);
  if (message.dropped_at) return Drop(id);
  if (message.suspicion) return EndSuspicion(id, reply);
  if (TryToResume(message, &refused, false) || TryToRepeat(message, &refused)) return;
  if (message.is_request() && !message.exchange.is_resumed() && MayBlameSession(reply) &&
      !SaysSessionIsUnknown(reply, message.frame->id))
    return Suspect(id, {reply, std::nullopt});
  Judge(id, reply);
}

void Link::OnMessageEnded(ExchangeId id, const Ended& ended) {
  Message& message = messages_.at(id);
  const bool in_order = ended.how == Ended::How::kInOrder;
  const Reply stray = ReplyTo(message.exchange, {200, message.stray_text});
  if (message.dropped_at) return Drop(id);
  if (message.suspicion) return EndSuspicion(id, stray);
  if (TryToResume(message, nullptr, in_order) || TryToRepeat(message, nullptr)) return;
  if (in_order && message.is_request() && !message.exchange.is_resumed() && MayBlameSession(stray))
    return Suspect(id, {stray, std::nullopt});

  event::RequestFailed failed = Failure(FateOf(ended.how), in_order ? "sent no answer" : ended.why,
                                        GistOf(message.stray_text));
  failed.remedy = ended.remedy;
  if (in_order && !message.exchange.is_stream()) {
    if (message.frame->method == Method::kInitialize) failed.fate = Fate::kRefused;
    if (Trim(message.stray_text).starts_with('<')) {
      failed.why = "answered with a web page";
      failed.remedy = "check the URL; a proxy or a network may want you to sign in first";
    }
  }
  Fail(id, std::move(failed));
}

bool Link::TryToResume(Message& message, const Refused* refused, bool ended_in_order) {
  Exchange& exchange = message.exchange;
  // Revision 2026-07-28 has no resumption.
  if (!message.is_request() || (message.frame->version && !has_handshake_) ||
      exchange.last_event_id().empty() || (refused != nullptr && !MayPass(*refused)))
    return false;
  // A server that wants to be polled says how often, and may have nothing new for a long time.
  const bool polls = exchange.retry() && ended_in_order && exchange.is_stream();
  const bool has_advanced =
      std::exchange(message.resumed_from, exchange.last_event_id()) != exchange.last_event_id();
  message.fruitless_attempts = has_advanced || polls ? 0 : message.fruitless_attempts + 1;
  if (message.fruitless_attempts >= (refused != nullptr ? kMostAttemptsWhileBusy : kMostAttempts))
    return false;
  const Duration asked = refused != nullptr ? refused->retry_after : 0s;
  if (asked > kLongestAskedPause) return false;
  exchange.ResumeAt(now_ + std::max({kPauses.first * (1 << message.fruitless_attempts), asked,
                                     std::min(exchange.retry().value_or(0s), kPauses.longest)}));
  return true;
}

bool Link::TryToRepeat(Message& message, const Refused* refused) {
  const Duration asked = refused != nullptr ? refused->retry_after : 0s;
  // An answer or a notification does no harm twice, and the engine will not send it again.
  const bool is_harmless = !message.is_request() && !IsOfHandshake(message.frame) &&
                           (refused == nullptr || MayPass(*refused));
  const bool is_unread = refused != nullptr && DeservesSecondTry(*refused, message.frame);
  if (message.exchange.is_resumed() || asked > kPauses.longest || !(is_harmless || is_unread) ||
      ++message.fruitless_attempts >= (is_harmless ? kMostAttempts : 2))
    return false;
  message.exchange.RepeatAt(now_ +
                            std::max(asked, kPauses.first * (1 << message.fruitless_attempts)));
  return true;
}

void Link::Judge(ExchangeId id, const Reply& reply) {
  const Message& message = messages_.at(id);
  std::variant<SharedText, event::RequestFailed> verdict = JudgeReply(reply, message.frame);
  if (auto* failed = std::get_if<event::RequestFailed>(&verdict))
    return Fail(id, std::move(*failed));
  if (!message.is_request() || message.exchange.is_resumed())
    return Fail(id, Failure(Fate::kRefused, Cat("answered HTTP ", reply.status)));
  events_.emplace_back(event::WorkerLine{worker_, DecodeOurs(std::get<SharedText>(verdict))});
  Drop(id);
}

void Link::Fail(ExchangeId id, event::RequestFailed failed) {
  const Frame frame = messages_.at(id).frame;
  const bool was_resumed = messages_.at(id).exchange.is_resumed();
  const bool is_request = frame->kind == FrameKind::kRequest;
  Drop(id);
  // With no session to be told unknown, an outage is the only sign that the server may be another.
  const bool is_outage = failed.fate == Fate::kUnreachable && session_.id.empty();
  const bool breaks_handshake =
      frame->method == Method::kInitialize ||
      (frame->method == Method::kInitialized && failed.fate != Fate::kRefused);
  failed.ends_session = failed.ends_session || is_outage || breaks_handshake;
  if (failed.ends_session && !end_of_session_) {
    end_of_session_ = failed;
    if (failed.fate == Fate::kCut) end_of_session_->fate = Fate::kUnreachable;
    if (stream_) Drop(stream_->id);
  }
  // What answers a resumption says nothing of the request.
  if (was_resumed) {
    failed.fate = Fate::kCut;
    failed.why = "did not finish its answer, and " + failed.why;
  }
  if (!is_request && !IsOfHandshake(frame)) OnUndelivered(frame, failed);
  if (is_request || failed.ends_session) Report(std::move(failed), is_request ? &frame : nullptr);
}

// The call that waits for a lost answer would wait for ever.
void Link::OnUndelivered(const Frame& frame, const event::RequestFailed& failed) {
  Say(Cat("understudy could not deliver ",
          frame.is_response() ? "the client's answer" : "a notification", ": the server ",
          failed.why));
  const auto asker = std::ranges::find_if(messages_, [&](const auto& entry) {
    return entry.second.is_request() && !entry.second.dropped_at && frame.is_response() &&
           entry.second.questions.contains(frame->id);
  });
  if (asker == messages_.end()) return;
  Fail(asker->first,
       Failure(Fate::kCut, "did not take the answer to its question, and " + failed.why));
}

// ---- A session that may be forgotten

// Servers say so in many ways, some of which a tool may use too. A ping runs no tool.
void Link::Suspect(ExchangeId id, Suspicion suspicion) {
  Message ping{messages_.at(id).frame,
               Exchange::Post(ComposeRequest(kPingId, Method::kPing, {}), {}, kLongestPing)};
  ping.suspicion = std::move(suspicion);
  Drop(id);
  orders_.push_back({Increment(last_id_), ping.exchange.Begin(session_)});
  messages_.emplace(last_id_, std::move(ping));
}

void Link::EndSuspicion(ExchangeId id, const std::optional<Reply>& ping) {
  const Suspicion held = messages_.at(id).suspicion.value();
  const Reply& reply = held.reply;
  const std::string gist = GistOf(reply.body);
  if (ping && (SaysSessionIsUnknown(*ping, RequestId(JsonView(kPingId))) ||
               (ping->status == reply.status && MayBlameSession(*ping)))) {
    ForgetSession();
    const bool was_unread = IsRefusedUnread(reply) && gist == GistOf(ping->body);
    return Fail(id, Forgotten(was_unread ? Fate::kSessionUnknown : Fate::kCut, gist));
  }
  if (held.answer) {
    events_.emplace_back(event::WorkerLine{worker_, *held.answer});
    return Drop(id);
  }
  if (reply.status != 200) return Judge(id, reply);
  Fail(id, Failure(Fate::kCut, "sent no answer", gist));
}

void Link::ForgetSession() {
  if (stream_) Drop(stream_->id);
  if (end_of_session_) return;
  end_of_session_ = Forgotten(Fate::kSessionUnknown, {});
  Report(*end_of_session_, nullptr);
}

// ---- What the server sends

// Text that is no message is dropped, and the end of its request then tells of it.
void Link::Deliver(ExchangeId carrier, Line line) {
  const std::vector<Frame> frames = MessagesIn(line);
  const auto found = messages_.find(carrier);
  Message* const message = found != messages_.end() ? &found->second : nullptr;
  const Frame* const lone = std::get_if<Frame>(&line.content);
  if (message == nullptr) stream_.value().pause = {};

  const bool is_response = lone != nullptr && lone->is_response();
  const bool is_of_ping = is_response && (*lone)->id == RequestId(JsonView(kPingId)) &&
                          message != nullptr && message->suspicion;
  if (is_of_ping && (*lone)->kind == FrameKind::kResult) return EndSuspicion(carrier, std::nullopt);
  if (frames.empty() || is_of_ping || (is_response && !(*lone)->id.valid())) {
    if (message != nullptr && !Is<Blank>(line.content))
      message->stray_text = line.text.view().substr(0, kLongestStrayText);
    return;
  }
  for (const Frame& frame : frames) {
    if (frame->kind == FrameKind::kRequest && message != nullptr)
      message->questions.insert(frame->id);
    const std::optional<ExchangeId> id = FindAnswered(carrier, frame);
    if (!id) continue;
    Message& answered = messages_.at(*id);
    if (is_response && frame->kind == FrameKind::kError && !answered.exchange.is_resumed()) {
      const Reply reply = ReplyTo(answered.exchange, {200, std::string(frame.text().view())});
      if (MayBlameSession(reply)) return Suspect(*id, {reply, std::move(line)});
    }
    OnAnswered(answered, frame, line);
  }
  events_.emplace_back(event::WorkerLine{worker_, std::move(line)});
}

std::optional<ExchangeId> Link::FindAnswered(ExchangeId carrier, const Frame& response) const {
  if (!response.is_response()) return std::nullopt;
  const auto awaits = [](const Message& message, const RequestId& id) {
    return message.is_request() && !message.dropped_at && message.frame->id == id;
  };
  if (const auto own = messages_.find(carrier);
      own != messages_.end() &&
      (awaits(own->second, response->id) || awaits(own->second, response->id.Twin())))
    return carrier;
  const auto other = std::ranges::find_if(
      messages_, [&](const auto& entry) { return awaits(entry.second, response->id); });
  return other != messages_.end() ? std::optional(other->first) : std::nullopt;
}

void Link::OnAnswered(Message& message, const Frame& response, Line& line) {
  // One that waits for a pause to end has no response to linger over.
  message.dropped_at = message.exchange.begins_at() ? now_ : now_ + kLingering;
  if (response->kind != FrameKind::kResult) return;
  if (message.frame->method == Method::kInitialize) {
    has_handshake_ = true;
    session_.version = response->body["protocolVersion"].String();
    OpenStream();
  }
  // Whatever was wrong with the credentials, say, is right again.
  if (stream_ && stream_->exchange.has_opened()) OpenStream();
  if (message.frame->method != Method::kToolsList || has_handshake_ || !Is<Frame>(line.content))
    return;
  const std::vector<std::string> invalid = tool_headers_.Learn(response->body["tools"]);
  for (const std::string& tool : invalid)
    Say(Cat("understudy leaves out the tool ", Printable(Abridge(tool, 100)),
            ": its x-mcp-header is invalid"));
  if (!invalid.empty()) line = DecodeOurs(WithoutTools(response, invalid));
}

// First before `initialized`, so that the server can ask for the roots at once; and again after it,
// if that was too soon.
void Link::OpenStream() {
  if (!has_handshake_ || end_of_session_ || (stream_ && !stream_->is_refused)) return;
  if (!stream_) stream_ = {Increment(last_id_)};
  stream_->is_refused = false;
  orders_.push_back({stream_->id, stream_->exchange.Begin(session_)});
}

void Link::OnStreamEnded(const Refused* refused, bool ended_in_order) {
  Stream& stream = stream_.value();
  Exchange& exchange = stream.exchange;
  // A server that has no such stream may answer 404 as well.
  if (refused != nullptr && exchange.has_opened() &&
      SaysSessionIsUnknown(ReplyTo(exchange, *refused), {}))
    return ForgetSession();
  stream.is_refused =
      refused != nullptr ? !MayPass(*refused) : ended_in_order && !exchange.is_stream();
  if (stream.is_refused) return orders_.push_back({stream.id, HangUp{}});
  stream.pause = kPauses.After(stream.pause);
  exchange.ResumeAt(now_ + std::max({stream.pause, exchange.retry().value_or(0s),
                                     refused != nullptr ? refused->retry_after : 0s}));
}

// ---- What the engine is told

void Link::Report(event::RequestFailed failed, const Frame* request) {
  failed.worker = worker_;
  failed.id = request != nullptr ? (*request)->id_text.text() : "";
  events_.emplace_back(std::move(failed));
}

void Link::Say(std::string_view line) {
  events_.emplace_back(event::WorkerStderr{worker_, SharedText(Cat(line, "\n"))});
}

void Link::Leave() {
  if (is_leaving()) return;
  phase_ = Phase::kLeaving;
  waiting_.clear();
  while (!messages_.empty()) Drop(messages_.begin()->first);
  if (stream_) Drop(stream_->id);
  if (session_.id.empty() || end_of_session_) return Exit();
  goodbye_ = {Increment(last_id_), Exchange::Delete(kLongestGoodbye)};
  orders_.push_back({last_id_, goodbye_->exchange.Begin(session_)});
}

void Link::Exit() {
  if (goodbye_) Drop(goodbye_->id);
  goodbye_.reset();
  events_.emplace_back(event::WorkerExited{worker_});
  events_.emplace_back(event::WorkerOutputEnded{worker_});
}

}  // namespace understudy::link
