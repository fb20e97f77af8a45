#include "core/link/replies.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy::link {
namespace {

using Fate = event::RequestFailed::Fate;

constexpr int kTransportError = -32000;  // The TypeScript SDK's.
constexpr int kSessionNotFound = -32001;
constexpr int kCaptivePortal = 511;
constexpr size_t kLongestGist = 500;

// 408 means that the request never arrived whole. But some frameworks send it when a handler takes
// too long, so only a prompt one is believed.
constexpr Duration kShortestHandlerTimeout = 1s;
constexpr Duration kLongestPauseInOpening = 2s;

std::optional<Frame> ErrorIn(std::string_view body) {
  const Line line = Decoder(Decoder::Source::kWorker).Decode(body);
  const auto* frame = std::get_if<Frame>(&line.content);
  if (frame == nullptr || (*frame)->kind != FrameKind::kError ||
      !(*frame)->body["code"].is_number())
    return std::nullopt;
  return *frame;
}

// An error under a tool call's own id may be its handler's, whatever the status: the call has run.
bool IsAnswerTo(const Refused& reply, const Frame& request) {
  const std::optional<Frame> error = ErrorIn(reply.body);
  return error && request->method == Method::kToolsCall && (*error)->id == request->id;
}

// A gateway's error says only that the server is away, which passes. This one is the server's own.
bool RefusesOpening(const Refused& reply, const Frame& request) {
  return request->method == Method::kInitialize && reply.status != 408 && reply.status != 429 &&
         (!MayPass(reply) || ErrorIn(reply.body));
}

std::string RemedyFor(const Reply& reply, const Frame& request) {
  if (reply.status == 401 && reply.is_from_elsewhere)
    return "it redirects to another origin, which gets no credentials; give --url that address";
  if (!reply.sign_in.empty()) return reply.sign_in;
  if (reply.status == 401 || reply.status == 403)
    return "it wants other credentials; give them with --header or --header-command";
  if (reply.status == 407) return "the proxy wants a name and a password; put them in its variable";
  if (reply.status == kCaptivePortal) return "this network wants you to sign in first";
  if (reply.status == 302 || reply.status == 303)
    return "it may lead to a sign-in page; if it leads to the server, give --url that address";
  if (reply.status / 100 == 3)
    return "that redirect is not followed; give --url the address that it leads to";
  if (request->method == Method::kInitialize && (reply.status == 404 || reply.status == 405))
    return "check that the URL is its Streamable HTTP endpoint, often /mcp and not /sse";
  return {};
}

// It must begin so, since a handler's own error may speak of some session too.
bool BlamesSession(const Reply& reply) {
  constexpr std::array kPhrases{
      "no valid session", "server not initialized", "session not found",         "session expired",
      "unknown session",  "invalid session",        "invalid or missing session"};
  const std::string words = Lower(reply.body);
  return std::ranges::any_of(kPhrases, [&](std::string_view phrase) {
    return Trim(words).starts_with(phrase) || words.find(Cat("\"", phrase)) != std::string::npos ||
           words.find(Cat("bad request: ", phrase)) != std::string::npos;
  });
}

}  // namespace

std::string GistOf(std::string_view body) {
  if (const std::optional<Frame> error = ErrorIn(body))
    return Abridge((*error)->body["message"].String(), kLongestGist);
  constexpr std::string_view kTitle = "<title>";
  if (const size_t title = Lower(body).find(kTitle); title != std::string::npos) {
    body.remove_prefix(title + kTitle.size());
    body = body.substr(0, body.find('<'));
  }
  return Abridge(Trim(body), kLongestGist);
}

bool MayPass(const Refused& reply) {
  return reply.status == 408 || reply.status == 429 ||
         (reply.status >= 500 && reply.status != 501 && reply.status != kCaptivePortal);
}

bool DeservesSecondTry(const Refused& reply, const Frame& request) {
  return reply.retry_after <= kLongestPauseInOpening && MayPass(reply) &&
         !IsAnswerTo(reply, request) && (IsRefusedUnread(reply) || RefusesOpening(reply, request));
}

bool SaysSessionIsUnknown(const Reply& reply, const RequestId& id) {
  if (!reply.had_session || (reply.status != 404 && reply.status != 400)) return false;
  // A handler's own error may come under these statuses too, and the call has then run.
  if (const std::optional<Frame> error = ErrorIn(reply.body)) {
    const double code = (*error)->body["code"].Number().value_or(0);
    const bool is_of_transport =
        code == kTransportError || code == kSessionNotFound || code == kInvalidRequest;
    if (code == kMethodNotFound || (id.valid() && (*error)->id == id && !is_of_transport))
      return false;
    if (reply.status == 404 && (!id.valid() || (*error)->id != id)) return true;
  } else if (reply.status == 404) {
    return true;
  }
  return BlamesSession(reply);
}

bool MayBlameSession(const Reply& reply) {
  const std::optional<Frame> error = ErrorIn(reply.body);
  if (!reply.had_session || (MayPass(reply) && !(reply.status == 500 && BlamesSession(reply))) ||
      (error && (*error)->body["code"].Number() == kMethodNotFound))
    return false;
  // A 401 that is about credentials has to say which kind it wants. A server may bind a session
  // to the user who opened it.
  return BlamesSession(reply) ||
         (reply.status == 403 && reply.has_new_login && reply.sign_in.empty()) ||
         reply.status == 409 || reply.status == 410 ||
         (reply.status == 401 && !reply.has_challenge) ||
         Lower(GistOf(reply.body)).find("session") != std::string::npos;
}

bool IsRefusedUnread(const Refused& reply) {
  constexpr std::array kStatuses{301, 307, 308, 400, 401, 402, 403, 404, 405, 406,
                                 407, 410, 411, 413, 414, 415, 421, 426, 431, kCaptivePortal};
  return std::ranges::count(kStatuses, reply.status) > 0 ||
         (reply.status == 408 && reply.took < kShortestHandlerTimeout);
}

std::variant<SharedText, event::RequestFailed> JudgeReply(const Reply& reply,
                                                          const Frame& request) {
  const std::optional<Frame> error = ErrorIn(reply.body);
  event::RequestFailed failed{.worker = {},
                              .id = std::string(request->id_text.text()),
                              .fate = Fate::kCut,
                              .why = Cat("answered HTTP ", reply.status),
                              .remedy = RemedyFor(reply, request),
                              .detail = GistOf(reply.body),
                              .retry_after = MayPass(reply) ? reply.retry_after : 0s};
  if (SaysSessionIsUnknown(reply, request->id)) {
    failed.fate = Fate::kSessionUnknown;
    failed.ends_session = true;
    failed.why = "has forgotten the session";
  } else if (!reply.sign_in.empty() && !reply.is_from_elsewhere) {
    failed.fate = Fate::kRefused;
    failed.needs_sign_in = true;
  } else if (reply.status == 429 && !IsAnswerTo(reply, request)) {
    failed.fate = Fate::kThrottled;
  } else if (reply.status == 400 && error && (*error)->body["code"].Number() == kHeaderMismatch) {
    failed.fate = Fate::kStaleHeaders;
  } else if (error && reply.status / 100 == 4 && reply.status != 401) {
    return SharedText(JsonObject()
                          .Text("jsonrpc", "2.0")
                          .Json("id", failed.id)
                          .Json("error", (*error)->body.text())
                          .Build());
  } else if (IsRefusedUnread(reply) || RefusesOpening(reply, request)) {
    failed.fate = Fate::kRefused;
  }
  return failed;
}

}  // namespace understudy::link
