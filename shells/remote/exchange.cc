#include "shells/remote/exchange.h"

#include <algorithm>
#include <ctime>
#include <iterator>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

constexpr int kMostRedirects = 5;
constexpr size_t kLongestRefusal = size_t{64} * 1024;

bool WillNotPass(CURLcode result) {
  return result == CURLE_PEER_FAILED_VERIFICATION || result == CURLE_SSL_CACERT_BADFILE ||
         result == CURLE_UNSUPPORTED_PROTOCOL || result == CURLE_URL_MALFORMAT;
}

// It is a number of seconds, or a date.
Duration ReadRetryAfter(const std::string& value) {
  if (const std::optional<Duration> seconds = ParseDuration(value + "s")) return *seconds;
  const time_t date = Curl().getdate(value.c_str(), nullptr);
  return std::chrono::seconds(std::max<time_t>(date - std::time(nullptr), 0));
}

}  // namespace

Exchange::Exchange(Upstream upstream, std::string method, std::vector<Header> headers,
                   SharedText body, Timeout limit)
    : upstream_(upstream),
      request_{std::move(method), upstream.endpoint.url, std::move(headers), std::move(body),
               limit},
      pause_(upstream.loop, [this] { pausing_ = false; }) {}

std::vector<RawLine> Exchange::Advance() {
  if (!transfer_ && !end_ && !pausing_) Start();
  if (!transfer_ || end_) return {};
  if (!reader_ && transfer_->status() / 100 == 2) ReadHead();
  std::vector<RawLine> lines;
  const std::string body = transfer_->TakeBody();
  if (reader_) {
    lines = reader_->Feed(body);
    if (transfer_->result() == CURLE_OK)
      std::ranges::move(reader_->Finish(), std::back_inserter(lines));
    last_event_id_ = reader_->last_event_id().value_or(last_event_id_);
    if (reader_->retry()) retry_ = reader_->retry();
  } else {
    refusal_ += body.substr(0, kLongestRefusal - refusal_.size());
  }
  if (transfer_->result() || refusal_.size() == kLongestRefusal) Conclude();
  if (!transfer_ && !end_) Start();
  return lines;
}

void Exchange::Resume(std::vector<Header> headers, Duration pause) {
  if (!last_event_id_.empty()) headers.push_back({"Last-Event-ID", last_event_id_});
  request_ = {"GET", upstream_.endpoint.url, std::move(headers)};
  is_resumed_ = true;
  Repeat(pause);
}

void Exchange::Repeat(Duration pause) {
  request_.url = upstream_.endpoint.url;
  transfer_.reset();
  reader_.reset();
  end_.reset();
  edition_.reset();
  redirects_ = 0;
  pausing_ = true;
  pause_.Set(upstream_.loop.Now() + pause);
}

void Exchange::Start() {
  Credentials& credentials = upstream_.credentials;
  if (credentials.lacking() && !std::exchange(has_refreshed_, true)) {
    credentials.Refresh(edition_.emplace(credentials.edition()));
  }
  if (credentials.fetching()) return;
  if (credentials.failure()) {
    end_ = Broken{event::RequestFailed::Fate::kRefused, *credentials.failure()};
    return;
  }
  edition_ = credentials.edition();
  refusal_.clear();
  HttpRequest request = request_;
  if (request.url.origin == upstream_.endpoint.url.origin) {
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

void Exchange::ReadHead() {
  has_refreshed_ = false;
  is_stream_ = Lower(transfer_->HeaderValue("content-type")).starts_with("text/event-stream");
  reader_.emplace(is_stream_ ? BodyReader::Format::kEvents : BodyReader::Format::kJson,
                  upstream_.max_frame);
  has_opened_ = has_opened_ || is_stream_ || request_.method == "POST";
  if (!is_resumed_) session_id_ = transfer_->HeaderValue("mcp-session-id");
}

void Exchange::Conclude() {
  using Fate = event::RequestFailed::Fate;
  const int status = transfer_->status();
  const CURLcode result = transfer_->result().value_or(CURLE_OK);
  if (status == 401 && upstream_.credentials.can_refresh() &&
      !std::exchange(has_refreshed_, true)) {
    upstream_.credentials.Refresh(edition_.value());
    return transfer_.reset();
  }
  if ((status == 307 || status == 308) && FollowRedirect()) return transfer_.reset();
  if (status / 100 == 2 && result == CURLE_OK) {
    end_ = Accepted{is_stream_};
  } else if (status >= 300) {
    std::ranges::replace_if(
        refusal_, [](char byte) { return byte == '\n' || byte == '\r'; }, ' ');
    const auto names_session = [](const Header& header) { return header.name == kSessionHeader; };
    const bool is_message = Is<Frame>(Decoder(Decoder::Source::kWorker).Decode(refusal_).content);
    end_ = Refusal{
        {.status = status,
         .body = is_message ? upstream_.credentials.MaskJson(refusal_)
                            : upstream_.credentials.Mask(refusal_),
         .had_session = std::ranges::any_of(request_.headers, names_session),
         .asks_for_oauth = transfer_->HeaderValue("www-authenticate").find("resource_metadata") !=
                           std::string::npos,
         .retry_after = ReadRetryAfter(transfer_->HeaderValue("retry-after")),
         .is_from_elsewhere = request_.url.origin != upstream_.endpoint.url.origin}};
  } else if (transfer_->may_be_sent()) {
    end_ = Broken{Fate::kCut, Cat("did not finish its answer (", transfer_->Error(), ")")};
  } else {
    end_ = Broken{WillNotPass(result) ? Fate::kRefused : Fate::kUnreachable,
                  Cat("could not be reached (", transfer_->Error(), ")")};
  }
}

bool Exchange::FollowRedirect() {
  const std::optional<Url> target = transfer_->Redirection();
  if (!target || ++redirects_ > kMostRedirects) return false;
  const Url& home = upstream_.endpoint.url;
  // A remote server is not to steer us into plain HTTP or to this machine, nor a password of ours
  // abroad.
  if (target->origin != home.origin &&
      ((home.is_secure && !target->is_secure) || (target->is_loopback && !home.is_loopback) ||
       target->has_user))
    return false;
  request_.url = *target;
  return true;
}

}  // namespace understudy
