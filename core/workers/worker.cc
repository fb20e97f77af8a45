#include "core/workers/worker.h"

#include <algorithm>

#include "core/json/text.h"
#include "core/workers/waits.h"

namespace understudy {

namespace {

constexpr size_t kRememberedAnswers = 8;
constexpr size_t kRememberedTokens = 256;
constexpr ByteCount kLargestRememberedAnswer = Kibibytes(256);

}  // namespace

bool Worker::HasProvedHealthy(Instant now) const {
  return answered_a_call_ || now - started_at >= Backoff::kHealthyAge;
}

void Worker::OnAbleToAnswer(Method method) {
  if (ping_method_ != Method::kDiscover) ping_method_ = method;
}

void Worker::OnCallbackAnswered(const Frame& answer) {
  if (callback_answers_.size() == kRememberedAnswers) callback_answers_.pop_front();
  if (answer.size() <= kLargestRememberedAnswer) callback_answers_.push_back(answer);
}

bool Worker::QuotesCallbackAnswer(const Frame& response) const {
  const std::string body = callback_answers_.empty() ? "" : Canonical(response->body.text());
  return std::ranges::any_of(callback_answers_, [&](const Frame& answer) {
    return Canonical(answer->body.text()) == body;
  });
}

void Worker::OnTokenVoided(RequestId token) {
  if (void_tokens_.size() == kRememberedTokens) void_tokens_.pop_front();
  void_tokens_.push_back(std::move(token));
}

bool Worker::IsVoid(const RequestId& token) const {
  return std::ranges::count(void_tokens_, token) > 0;
}

}  // namespace understudy
