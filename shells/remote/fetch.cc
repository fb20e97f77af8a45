#include "shells/remote/fetch.h"

#include <algorithm>
#include <ctime>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"

namespace understudy {
namespace {

using How = link::Ended::How;

constexpr size_t kLongestRefusal = size_t{64} * 1024;

bool WillNotPass(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
         result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_URL_MALFORMAT;
}

// It is a number of seconds, or a date.
Duration ReadRetryAfter(const std::string& value) {
  if (const std::optional<Duration> seconds = ParseDuration(value + "s")) return *seconds;
  const time_t date = Curl().getdate(value.c_str(), nullptr);
  return std::min<std::chrono::seconds>(
      std::chrono::seconds(std::max<time_t>(date - std::time(nullptr), 0)), 365 * 24h);
}

}  // namespace

Fetch::Fetch(Upstream& upstream, link::Request request, const Legacy& last)
    : upstream_(upstream),
      request_(std::move(request)),
      url_(request_.is_redirected ? last.redirection.value() : upstream.endpoint.url) {
  Credentials& credentials = upstream_.credentials;
  legacy_.was_renewed = request_.renews_credentials || (request_.is_redirected && last.was_renewed);
  request_.renews_credentials ? credentials.Renew(last.edition) : credentials.Prepare();
  Start();
}

void Fetch::Start() {
  Credentials& credentials = upstream_.credentials;
  if (transfer_ || is_over_ || credentials.fetching() || credentials.failure()) return;
  legacy_.edition = credentials.edition();
  HttpRequest request{request_.method, url_, request_.headers, request_.body, request_.limit};
  if (url_.origin == upstream_.endpoint.url.origin) {
    for (Header& header : credentials.Headers()) {
      const auto is_same = [&](const Header& ours) {
        return Lower(ours.name) == Lower(header.name);
      };
      if (std::ranges::none_of(request_.headers, is_same))
        request.headers.push_back(std::move(header));
    }
  }
  transfer_.emplace(upstream_.http, std::move(request));
}

std::vector<Fetch::News> Fetch::Poll() {
  std::vector<News> news;
  if (is_over_) return news;
  if (!transfer_) {
    const std::optional<link::Ended> failure = upstream_.credentials.failure();
    is_over_ = failure && !upstream_.credentials.fetching();
    if (is_over_) news.emplace_back(failure.value());
    return news;
  }
  if (!reader_ && transfer_->status() / 100 == 2) {
    const bool is_stream =
        Lower(transfer_->HeaderValue("content-type")).starts_with("text/event-stream");
    reader_.emplace(is_stream ? BodyReader::Format::kEvents : BodyReader::Format::kJson,
                    upstream_.max_frame);
    news.emplace_back(link::Opened{is_stream, transfer_->HeaderValue("mcp-session-id")});
  }
  const std::string body = transfer_->TakeBody();
  if (reader_) {
    for (RawLine& raw : reader_->Feed(body)) news.emplace_back(Decode(std::move(raw)));
    if (transfer_->result() == CURLE_OK) {
      for (RawLine& raw : reader_->Finish()) news.emplace_back(Decode(std::move(raw)));
    }
  } else {
    refusal_ += body.substr(0, kLongestRefusal - refusal_.size());
  }
  is_over_ = transfer_->result() || refusal_.size() == kLongestRefusal;
  if (!is_over_) return news;
  news.push_back(transfer_->status() >= 300 ? News(Refusal()) : News(End()));
  transfer_.reset();
  return news;
}

link::Received Fetch::Decode(RawLine raw) const {
  Decoder& decoder = upstream_.decoder;
  if (const std::optional<std::string> masked =
          upstream_.credentials.WithoutTokens(raw.bytes.view()))
    raw.bytes = ByteBuffer(*masked);
  Line line = decoder.Decode(std::move(raw));
  const std::string_view text = line.text.view();
  const auto* frame = std::get_if<Frame>(&line.content);
  if (frame != nullptr && (*frame)->kind == FrameKind::kError)
    return {decoder.Decode(upstream_.credentials.MaskJson(text))};
  if (Is<Frame, Oversize>(line.content) || !FramesIn(line).empty()) return {std::move(line)};
  return {decoder.Decode(upstream_.credentials.Mask(text.substr(0, kLongestRefusal)))};
}

link::Refused Fetch::Refusal() {
  const Transfer& transfer = transfer_.value();
  Credentials& credentials = upstream_.credentials;
  std::ranges::replace_if(
      refusal_, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
  refusal_ = credentials.WithoutTokens(refusal_).value_or(refusal_);
  const std::string challenge = transfer.HeaderValue("www-authenticate");
  const bool is_message = Is<Frame>(upstream_.decoder.Decode(refusal_).content);
  link::Refused refused{
      .status = transfer.status(),
      .body = is_message ? credentials.MaskJson(refusal_) : credentials.Mask(refusal_),
      .retry_after = ReadRetryAfter(transfer.HeaderValue("retry-after")),
      .took = transfer.time_to_answer(),
      .has_challenge = !challenge.empty(),
      .has_new_login = credentials.has_new_login()};
  const bool is_at_home = url_.origin == upstream_.endpoint.url.origin;
  if (is_at_home)
    refused.can_renew =
        refused.status == 401 && credentials.OnRefused(legacy_.edition, legacy_.was_renewed);
  if (is_at_home && request_.method == "POST" && !refused.can_renew)
    refused.sign_in = credentials.AwaitSignIn(refused.status, challenge);
  legacy_.redirection = transfer.Redirection();
  if (const std::optional<Url>& target = legacy_.redirection) {
    const Url& home = upstream_.endpoint.url;
    refused.redirection = {.origin = target->origin == home.origin ? "" : target->origin,
                           .leaves_tls = home.is_secure && !target->is_secure,
                           .enters_loopback = target->is_loopback && !home.is_loopback,
                           .has_password = target->has_user};
  }
  return refused;
}

link::Ended Fetch::End() const {
  const Transfer& transfer = transfer_.value();
  const CURLcode result = transfer.result().value();
  link::Ended ended;
  if (reader_) {
    ended.last_event_id = reader_->last_event_id();
    ended.retry = reader_->retry();
  }
  if (reader_ && result == CURLE_OK) return ended;
  if (transfer.may_be_sent()) {
    ended.how = How::kCut;
    ended.why = Cat("did not finish its answer (", transfer.Error(), ")");
  } else {
    ended.how = WillNotPass(result) ? How::kImpossible : How::kUnreachable;
    ended.why = Cat("could not be reached (", transfer.Error(), ")");
    ended.remedy = transfer.Remedy();
  }
  return ended;
}

}  // namespace understudy
