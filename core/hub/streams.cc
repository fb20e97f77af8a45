#include "core/hub/streams.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

constexpr size_t kLongestIdInEvents = 128;
// Neither is what an id encodes to.
constexpr std::string_view kListening = "-";
constexpr std::string_view kOver = "";
// The stream that the client would resume is over, and it must not try again.
constexpr int kNothingMore = 204;

uint64_t NumberIn(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::optional<std::string> DecodeRequestId(std::string_view encoded) {
  std::string id;
  const bool is_id = absl::WebSafeBase64Unescape({encoded.data(), encoded.size()}, &id) &&
                     RequestId(JsonView(id)).valid();
  return is_id ? std::optional(RequestId(JsonView(id)).Json()) : std::nullopt;
}

}  // namespace

bool Streams::OnRequests(ExchangeId exchange, const std::vector<Frame>& requests) {
  Stream stream{.may_stream = out_.TakesEvents(exchange)};
  for (const Frame& request : requests) {
    if (by_request_.contains(request->id) || !stream.awaited.insert(request->id).second)
      return false;
  }
  const uint64_t number = ++last_stream_;
  for (const Frame& request : requests) {
    by_request_.emplace(request->id, number);
    stream.size += request.size();
    if (request->progress_token)
      by_token_[stream.tokens.emplace_back(request->progress_token)] = number;
  }
  const std::string_view id = requests.front()->id_text.text();
  if (id.size() <= kLongestIdInEvents)
    stream.mark = absl::WebSafeBase64Escape({id.data(), id.size()});
  detached_bytes_ += stream.size;
  streams_.emplace(number, std::move(stream));
  Attach(number, exchange);
  return true;
}

void Streams::OnCancelled(const RequestId& id) {
  const auto request = by_request_.extract(id);
  if (!request) return;
  Stream& stream = streams_.at(request.mapped());
  stream.awaited.erase(id);
  if (!stream.awaited.empty()) return;
  if (stream.exchange)
    stream.may_stream ? out_.EndStream(*stream.exchange)
                      : out_.Respond(*stream.exchange, {kNothingMore});
  if (cancelled_.size() == kMostEventsKept) cancelled_.pop_front();
  cancelled_.push_back(request.mapped());
  Close(request.mapped());
}

void Streams::OnSlow(ExchangeId exchange) {
  const auto attached = attached_.find(exchange);
  if (attached == attached_.end()) return;
  Stream& stream = streams_.at(attached->second);
  if (stream.may_stream && !std::exchange(stream.is_sse, true))
    out_.SendEvent(exchange,
                   takes_empty_events_ ? EventId(attached->second, last_event_, stream.mark) : "");
}

void Streams::OnGet(ExchangeId exchange, std::string_view last_event_id) {
  std::vector<std::string_view> parts = Split(last_event_id, '.');
  const bool is_an_event = parts.size() == 4 && NumberIn(parts[1]) != kNoStream;
  parts.resize(4);
  const uint64_t stream = NumberIn(parts[1]);
  const uint64_t after = NumberIn(parts[2]);
  const bool is_ours = is_an_event && parts[0] == incarnation_ && stream <= last_stream_;
  const auto open = is_ours ? streams_.find(stream) : streams_.end();
  if (open != streams_.end() ? open->second.listens() : !is_an_event || parts[3] == kListening)
    return Listen(exchange, is_ours ? stream : ++last_stream_, after);

  if (open != streams_.end()) {
    out_.SendEvent(exchange);
    Replay(exchange, stream, after, open->second.mark);
    open->second.is_sse = open->second.may_stream = true;
    return Attach(stream, exchange);
  }
  const auto is_its_answer = [&](const Kept& event) {
    return event.stream == stream && event.is_last;
  };
  const bool is_accounted_for = is_ours && (std::ranges::any_of(kept_, is_its_answer) ||
                                            std::ranges::count(cancelled_, stream) > 0);
  const std::optional<std::string> lost =
      is_accounted_for ? std::nullopt : DecodeRequestId(parts[3]);
  if (lost) {
    out_.SendEvent(exchange, EventId(stream, after, kOver),
                   ComposeLostAnswer(*lost, code_of_lost_answers_));
  } else if (!is_ours || !Replay(exchange, stream, after, parts[3])) {
    return out_.Respond(exchange, {kNothingMore});
  }
  out_.EndStream(exchange);
}

void Streams::Listen(ExchangeId exchange, uint64_t stream, uint64_t after) {
  const auto listens = [](const auto& entry) { return entry.second.listens(); };
  if (!streams_.contains(stream) &&
      std::cmp_equal(std::ranges::count_if(streams_, listens), kMostListening)) {
    const auto oldest = std::ranges::find_if(streams_, listens);
    out_.EndStream(oldest->second.exchange.value());
    Close(oldest->first);
  }
  streams_.try_emplace(stream, Stream{.mark = std::string(kListening), .is_sse = true});
  Attach(stream, exchange);
  out_.SendEvent(exchange);
  Replay(exchange, stream, after, kListening);
  // What has waited is numbered afresh, so that the numbers of a stream always rise.
  std::vector<SharedText> waiting;
  std::erase_if(kept_, [&](const Kept& event) {
    if (event.stream == kNoStream) kept_bytes_ -= {waiting.emplace_back(event.line).size()};
    return event.stream == kNoStream;
  });
  for (SharedText& line : waiting) Send(stream, std::move(line), /*is_last=*/false);
}

// Returns whether there was anything.
bool Streams::Replay(ExchangeId exchange, uint64_t stream, uint64_t after, std::string_view mark) {
  bool any = false;
  for (const Kept& event : kept_) {
    if (event.stream != stream || event.number <= after) continue;
    any = true;
    out_.SendEvent(exchange, EventId(stream, event.number, event.is_last ? kOver : mark),
                   event.line);
  }
  return any;
}

void Streams::OnHangUp(ExchangeId exchange) {
  const auto attached = attached_.extract(exchange);
  if (!attached) return;
  Stream& stream = streams_.at(attached.mapped());
  stream.exchange.reset();
  detached_bytes_ += stream.size;
  if (stream.listens()) Close(attached.mapped());
}

void Streams::OnLine(const Line& line) {
  const std::vector<Frame> frames = FramesIn(line);
  if (frames.empty()) return;
  const Frame& frame = frames.front();
  if (frame.is_response()) {
    for (const Frame& response : frames) {
      if (const auto request = by_request_.find(response->id); request != by_request_.end())
        return Send(request->second, line.text, /*is_last=*/true);
    }
    return;
  }
  const JsonView callback =
      frame->kind == FrameKind::kRequest
          ? frame->id_text
          : (frame->method == Method::kCancelled ? frame->body["requestId"] : JsonView());
  Send(StreamFor(frame),
       callback ? Splice(frame.text())
                      .Replace(callback, Quote(Cat(incarnation_, ".", callback.text())))
                      .Apply()
                : line.text,
       /*is_last=*/false);
}

void Streams::EndAll() {
  while (!streams_.empty()) {
    const auto& [number, stream] = *streams_.begin();
    std::vector<std::string> answers;
    for (const RequestId& id : stream.awaited)
      answers.emplace_back(ComposeLostAnswer(id.Json(), code_of_lost_answers_).view());
    if (!answers.empty()) {
      Send(number, SharedText(answers.size() == 1 ? answers[0] : JsonArray(answers)),
           /*is_last=*/true);
      continue;
    }
    out_.EndStream(stream.exchange.value());
    Close(number);
  }
}

void Streams::KeepAtMost(ByteCount bytes) {
  for (; !kept_.empty() && (kept_.size() > kMostEventsKept || kept_bytes_ > bytes);
       kept_.pop_front())
    kept_bytes_ -= {kept_.front().line.size()};
}

bool Streams::LearnIncarnation(std::string_view id) {
  const size_t dot = id.find('.');
  if (dot != incarnation_.size() || id.substr(0, dot) <= latest_incarnation_) return false;
  latest_incarnation_ = id.substr(0, dot);
  return true;
}

std::optional<SharedText> Streams::ForSession(const Frame& answer) const {
  const std::string id = answer->id_text.String();
  if (!id.starts_with(incarnation_ + ".")) return std::nullopt;
  return WithId(answer, Cat(NumberIn(std::string_view(id).substr(incarnation_.size() + 1))));
}

std::string Streams::EventId(uint64_t stream, uint64_t number, std::string_view mark) const {
  return Cat(incarnation_, ".", stream, ".", number, ".", mark);
}

// A server on stdio cannot say which request a callback or a log line belongs to. A client need not
// have opened a listening stream, so they go with the latest request that it listens to.
uint64_t Streams::StreamFor(const Frame& frame) const {
  if (frame->method == Method::kProgress) {
    const auto stream = by_token_.find(RequestId(frame->body["progressToken"]));
    if (stream != by_token_.end() && streams_.at(stream->second).may_stream) return stream->second;
  }
  const Method method = frame->method;
  const bool is_of_session = method == Method::kToolsChanged || method == Method::kPromptsChanged ||
                             method == Method::kResourcesChanged ||
                             method == Method::kResourceUpdated;
  uint64_t second_best = kNoStream;
  for (auto each = attached_.rbegin(); each != attached_.rend(); ++each) {
    const Stream& stream = streams_.at(each->second);
    if (!stream.may_stream) continue;
    if (stream.listens() == is_of_session) return each->second;
    if (second_best == kNoStream) second_best = each->second;
  }
  return second_best;
}

void Streams::Send(uint64_t stream, SharedText line, bool is_last) {
  if (stream == kNoStream) return Keep({stream, 0, std::move(line), false});
  Stream& state = streams_.at(stream);
  const std::optional<ExchangeId> exchange = state.exchange;
  if (is_last && !state.is_sse) {
    if (exchange) out_.Respond(*exchange, {200, std::move(line)});
    return Close(stream);
  }
  state.is_sse = true;
  Keep({stream, ++last_event_, line, is_last});
  // The last event names no request, so that a client which resumes from it is not told that one
  // was lost.
  if (exchange)
    out_.SendEvent(*exchange, EventId(stream, last_event_, is_last ? kOver : state.mark),
                   std::move(line));
  if (exchange && is_last) out_.EndStream(*exchange);
  if (is_last) Close(stream);
}

void Streams::Keep(Kept event) {
  kept_bytes_ += {event.line.size()};
  kept_.push_back(std::move(event));
  KeepAtMost(kMostBytesKept);
}

// A client that resumes a stream has given up its last connection, whether or not we have noticed.
void Streams::Attach(uint64_t stream, ExchangeId exchange) {
  Stream& state = streams_.at(stream);
  if (const std::optional<ExchangeId> earlier = std::exchange(state.exchange, exchange)) {
    attached_.erase(*earlier);
    out_.EndStream(*earlier);
  } else {
    detached_bytes_ -= state.size;
  }
  attached_.emplace(exchange, stream);
}

void Streams::Close(uint64_t stream) {
  const Stream closed = std::move(streams_.extract(stream).mapped());
  if (closed.exchange) {
    attached_.erase(*closed.exchange);
  } else {
    detached_bytes_ -= closed.size;
  }
  for (const RequestId& id : closed.awaited) by_request_.erase(id);
  for (const RequestId& token : closed.tokens) {
    if (const auto owner = by_token_.find(token);
        owner != by_token_.end() && owner->second == stream)
      by_token_.erase(owner);
  }
}

}  // namespace understudy::hub
