#include "core/link/exchange.h"

#include <utility>

namespace understudy::link {
namespace {

constexpr int kMostRedirects = 5;
// More than one, since another instance's renewal may overtake ours.
constexpr int kMostRenewals = 4;

// A remote server is not to steer us into plain HTTP or to this machine, nor a password abroad.
bool MayFollow(const Redirection& target) {
  return target.origin.empty() ||
         !(target.leaves_tls || target.enters_loopback || target.has_password);
}

}  // namespace

Exchange Exchange::Post(SharedText body, std::vector<Header> headers, Timeout limit) {
  headers.push_back({"Accept", "application/json, text/event-stream"});
  headers.push_back({"Content-Type", "application/json"});
  return Exchange({"POST", std::move(headers), std::move(body), limit});
}

Exchange Exchange::Listen() { return Exchange({"GET", {{"Accept", "text/event-stream"}}}); }

Exchange Exchange::Delete(Duration limit) {
  return Exchange({"DELETE", {{"Accept", "application/json"}}, {}, limit});
}

Request Exchange::Begin(const SessionMarks& session) {
  begins_at_.reset();
  origin_.clear();
  redirects_ = 0;
  return Compose(session);
}

std::optional<Request> Exchange::Correct(const Refused& reply, const SessionMarks& session) {
  if (reply.status == 401 && reply.can_renew && ++renewals_ <= kMostRenewals) {
    Request again = Begin(session);
    again.renews_credentials = true;
    return again;
  }
  if ((reply.status != 307 && reply.status != 308) || !reply.redirection ||
      !MayFollow(*reply.redirection) || ++redirects_ > kMostRedirects)
    return std::nullopt;
  origin_ = reply.redirection->origin;
  Request redirected = Compose(session);
  redirected.is_redirected = true;
  return redirected;
}

void Exchange::OnOpened(const Opened& opened) {
  renewals_ = 0;
  is_stream_ = opened.is_stream;
  has_opened_ = has_opened_ || is_stream_ || request_.method == "POST";
}

void Exchange::OnEnded(const Ended& ended) {
  last_event_id_ = ended.last_event_id.value_or(last_event_id_);
  if (ended.retry) retry_ = ended.retry;
}

void Exchange::ResumeAt(Instant time) {
  request_ = Listen().request_;
  is_resumed_ = true;
  begins_at_ = time;
}

Request Exchange::Compose(const SessionMarks& session) {
  Request request = request_;
  is_stream_ = false;
  const bool is_at_home = origin_ == session.origin;
  named_session_ = is_at_home && !session.id.empty();
  if (named_session_) {
    request.headers.push_back({std::string(kSessionHeader), session.id});
    request.headers.push_back({std::string(kNoTakeUpHeader), "1"});
  }
  if (is_at_home && is_resumed_ && !last_event_id_.empty())
    request.headers.push_back({"Last-Event-ID", last_event_id_});
  if (!session.version.empty())
    request.headers.push_back({std::string(kVersionHeader), EncodeHeaderValue(session.version)});
  return request;
}

}  // namespace understudy::link
