#include "core/http/streams.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <charconv>

#include "core/base/text.h"
#include "core/json/scalars.h"
#include "core/json/splice.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr size_t kLongestIdInEvents = 128;

uint64_t NumberIn(std::string_view text) {
  uint64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::optional<std::string> DecodeRequestId(std::string_view encoded) {
  std::string id;
  const bool is_id = absl::WebSafeBase64Unescape({encoded.data(), encoded.size()}, &id) &&
                     IsScalarToken(id) && RequestId(JsonView(id)).valid();
  return is_id ? std::optional(RequestId(JsonView(id)).Json()) : std::nullopt;
}

}  // namespace

bool Streams::OnRequests(ExchangeId exchange, const std::vector<Frame>& requests) {
  Stream stream;
  for (const Frame& request : requests) {
    if (by_request_.contains(request->id) || !stream.awaited.insert(request->id).second)
      return false;
  }
  const uint64_t number = ++last_stream_;
  for (const Frame& request : requests) {
    by_request_.emplace(request->id, number);
    if (request->progress_token)
      by_token_[stream.tokens.emplace_back(request->progress_token)] = number;
  }
  const std::string_view id = requests.front()->id_text.text();
  if (id.size() <= kLongestIdInEvents)
    stream.request = absl::WebSafeBase64Escape({id.data(), id.size()});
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
  if (stream.exchange) deliveries_.push_back({*stream.exchange, Delivery::Kind::kEnd});
  Close(request.mapped());
}

void Streams::OnSlow(ExchangeId exchange) {
  const auto attached = attached_.find(exchange);
  if (attached == attached_.end()) return;
  Stream& stream = streams_.at(attached->second);
  if (!std::exchange(stream.is_sse, true))
    deliveries_.push_back(
        {exchange, Delivery::Kind::kEvent, EventId(attached->second, last_event_, stream.request)});
}

std::optional<std::string> Streams::OnGet(ExchangeId exchange, std::string_view last_event_id) {
  std::vector<std::string_view> parts = Split(last_event_id, '.');
  parts.resize(4);
  const bool is_ours = parts[0] == incarnation_;
  const uint64_t number = NumberIn(parts[1]);
  if (!is_ours && number != kOwnStream) {
    if (auto lost = DecodeRequestId(parts[3])) return lost;
  }
  const uint64_t stream = is_ours ? number : kOwnStream;
  const std::string request(is_ours ? parts[3] : "");
  const bool is_open = streams_.contains(stream);
  const auto is_due = [&](const Kept& event) {
    return event.stream == stream &&
           (is_ours ? event.number > NumberIn(parts[2]) : !event.was_sent);
  };
  const auto is_its_end = [&](const Kept& event) {
    return event.stream == stream && event.is_last;
  };
  if (!is_open && std::ranges::none_of(kept_, is_its_end)) {
    if (auto lost = DecodeRequestId(request)) return lost;
  }

  deliveries_.push_back({exchange, Delivery::Kind::kEvent});
  for (Kept& event : kept_) {
    if (!is_due(event)) continue;
    event.was_sent = true;
    deliveries_.push_back(
        {exchange, Delivery::Kind::kEvent,
         EventId(stream, event.number, is_open ? streams_.at(stream).request : ""), event.line});
  }
  if (is_open) {
    Attach(stream, exchange);
    streams_.at(stream).is_sse = true;
  } else {
    deliveries_.push_back({exchange, Delivery::Kind::kEnd});
  }
  return std::nullopt;
}

void Streams::OnHangUp(ExchangeId exchange) {
  if (const auto attached = attached_.extract(exchange))
    streams_.at(attached.mapped()).exchange.reset();
}

void Streams::OnLine(const Line& line) {
  const auto* batch = std::get_if<Batch>(&line.content);
  const auto* single = std::get_if<Frame>(&line.content);
  const std::vector<Frame> frames =
      batch != nullptr ? batch->Frames()
                       : (single != nullptr ? std::vector{*single} : std::vector<Frame>());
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
  for (const auto& [exchange, stream] : std::exchange(attached_, {})) {
    deliveries_.push_back({exchange, Delivery::Kind::kEnd});
    streams_.at(stream).exchange.reset();
  }
}

std::optional<SharedText> Streams::ForSession(const Frame& answer) const {
  const std::string id = answer->id_text.String();
  if (!id.starts_with(incarnation_ + ".")) return std::nullopt;
  return WithId(answer, Cat(NumberIn(std::string_view(id).substr(incarnation_.size() + 1))));
}

std::string Streams::EventId(uint64_t stream, uint64_t number, const std::string& request) const {
  return Cat(incarnation_, ".", stream, ".", number, ".", request);
}

// A server on stdio cannot say which request a callback or a log line belongs to. A client need not
// have opened the session's own stream, so they go with the latest request that it listens to.
uint64_t Streams::StreamFor(const Frame& frame) const {
  if (frame->method == Method::kProgress) {
    const auto stream = by_token_.find(RequestId(frame->body["progressToken"]));
    if (stream != by_token_.end()) return stream->second;
  }
  const Method method = frame->method;
  const bool is_of_session = method == Method::kToolsChanged || method == Method::kPromptsChanged ||
                             method == Method::kResourcesChanged ||
                             method == Method::kResourceUpdated;
  if (is_of_session && streams_.at(kOwnStream).exchange) return kOwnStream;
  for (auto stream = streams_.rbegin(); stream != streams_.rend(); ++stream) {
    if (stream->second.exchange) return stream->first;
  }
  return kOwnStream;
}

void Streams::Send(uint64_t stream, SharedText line, bool is_last) {
  Stream& state = streams_.at(stream);
  const std::optional<ExchangeId> exchange = state.exchange;
  if (is_last && !state.is_sse) {
    if (exchange) deliveries_.push_back({*exchange, Delivery::Kind::kJson, {}, std::move(line)});
    return Close(stream);
  }
  state.is_sse = true;
  kept_bytes_ += {line.size()};
  kept_.push_back({stream, ++last_event_, line, is_last, exchange.has_value()});
  for (; !kept_.empty() && (kept_.size() > kMostEventsKept || kept_bytes_ > kMostBytesKept);
       kept_.pop_front())
    kept_bytes_ -= {kept_.front().line.size()};
  // The last event names no request, so that a client which resumes from it is not told that one
  // was lost.
  if (exchange)
    deliveries_.push_back({*exchange, Delivery::Kind::kEvent,
                           EventId(stream, last_event_, is_last ? "" : state.request),
                           std::move(line)});
  if (exchange && is_last) deliveries_.push_back({*exchange, Delivery::Kind::kEnd});
  if (is_last) Close(stream);
}

// A client that connects again has given up its last connection, whether or not we have noticed.
void Streams::Attach(uint64_t stream, ExchangeId exchange) {
  if (const std::optional<ExchangeId> earlier =
          std::exchange(streams_.at(stream).exchange, exchange)) {
    attached_.erase(*earlier);
    deliveries_.push_back({*earlier, Delivery::Kind::kEnd});
  }
  attached_.emplace(exchange, stream);
}

void Streams::Close(uint64_t stream) {
  const Stream closed = std::move(streams_.extract(stream).mapped());
  if (closed.exchange) attached_.erase(*closed.exchange);
  for (const RequestId& id : closed.awaited) by_request_.erase(id);
  for (const RequestId& token : closed.tokens) {
    if (const auto owner = by_token_.find(token);
        owner != by_token_.end() && owner->second == stream)
      by_token_.erase(owner);
  }
}

}  // namespace understudy
