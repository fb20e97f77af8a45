#include "core/http/replies.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/http/headers.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

using Fate = event::RequestFailed::Fate;

constexpr int kTransportError = -32000;  // The TypeScript SDK's.
constexpr int kSessionNotFound = -32001;
constexpr size_t kLongestDetail = 500;

std::optional<Frame> ErrorIn(const Reply& reply) {
  const Line line = Decoder(Decoder::Source::kWorker).Decode(reply.body);
  const auto* frame = std::get_if<Frame>(&line.content);
  if (frame == nullptr || (*frame)->kind != FrameKind::kError ||
      !(*frame)->body["code"].is_number())
    return std::nullopt;
  return *frame;
}

// Whoever sends these has looked at the request, and gone no further.
bool IsRefusedUnread(int status) {
  constexpr std::array kStatuses{301, 307, 308, 400, 401, 403, 404, 405, 406,
                                 407, 410, 411, 413, 414, 415, 421, 426, 431};
  return std::ranges::count(kStatuses, status) > 0;
}

std::string AdviceOn(const Reply& reply, const Frame& request) {
  if (reply.status == 401 && reply.is_from_elsewhere)
    return ": it redirects to another origin, which gets no credentials; give --url that address";
  if (reply.status == 401 && reply.asks_for_oauth)
    return ": it wants an OAuth sign-in, which understudy cannot do; give it a token with --header "
           "or --header-command, or let the client connect by itself";
  if (reply.status == 401) return ": it wants other credentials (--header, --header-command)";
  if (reply.status / 100 == 3)
    return ": that redirect is not followed; give --url the address that it leads to";
  if (request->method == Method::kInitialize && (reply.status == 404 || reply.status == 405))
    return ": check that the URL is its Streamable HTTP endpoint, often /mcp and not /sse";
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

bool SaysSessionIsUnknown(const Reply& reply, const RequestId& id) {
  if (!reply.had_session || (reply.status != 404 && reply.status != 400)) return false;
  // A handler's own error may come under these statuses too, and the call has then run.
  if (const std::optional<Frame> error = ErrorIn(reply)) {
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

std::variant<SharedText, event::RequestFailed> JudgeReply(const Reply& reply,
                                                          const Frame& request) {
  const std::optional<Frame> error = ErrorIn(reply);
  event::RequestFailed failed{
      .worker = {},
      .id = std::string(request->id_text.text()),
      .fate = Fate::kCut,
      .why = Cat("answered HTTP ", reply.status, AdviceOn(reply, request)),
      .detail = Abridge(error ? (*error)->body["message"].String() : std::string(Trim(reply.body)),
                        kLongestDetail)};
  if (SaysSessionIsUnknown(reply, request->id)) {
    failed.fate = Fate::kSessionUnknown;
    failed.ends_session = true;
    failed.why = "has forgotten the session";
  } else if (reply.status == 429) {
    failed.fate = Fate::kThrottled;
    failed.retry_after = reply.retry_after;
  } else if (reply.status == 400 && error && (*error)->body["code"].Number() == kHeaderMismatch) {
    failed.fate = Fate::kStaleHeaders;
  } else if (error && reply.status / 100 == 4 && reply.status != 401) {
    return SharedText(JsonObject()
                          .Text("jsonrpc", "2.0")
                          .Json("id", failed.id)
                          .Json("error", (*error)->body.text())
                          .Build());
  } else if (IsRefusedUnread(reply.status)) {
    failed.fate = Fate::kRefused;
  }
  return failed;
}

}  // namespace understudy
