#include "core/http/admission.h"

#include <utility>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"
#include "core/json/scalars.h"
#include "core/mcp/dialect.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

constexpr int kMissingCapability = -32021;

const std::string* FindHeader(const HeaderMap& headers, std::string_view name) {
  const auto header = headers.find(Lower(name));
  return header == headers.end() ? nullptr : &header->second;
}

Denial Mismatch(std::string_view name) {
  return {400, kHeaderMismatch, Cat("The header ", name, " is missing, or differs from the body")};
}

bool Agrees(const std::string& header, const std::string& value) {
  if (DecodeHeaderValue(header) == value) return true;
  const bool are_numbers = IsScalarToken(header) && IsScalarToken(value) &&
                           JsonView(header).is_number() && JsonView(value).is_number();
  return are_numbers && JsonView(header).Number() == JsonView(value).Number();
}

}  // namespace

Accepts AcceptsOf(const HeaderMap& headers) {
  const auto header = headers.find("accept");
  if (header == headers.end() || header->second.empty()) return {};
  Accepts accepts{.json = false, .events = false};
  for (const std::string_view range : Split(header->second, ',')) {
    const std::string type = Lower(Trim(range.substr(0, range.find(';'))));
    const size_t weight = range.find("q=");
    if (weight != std::string_view::npos && JsonView(Trim(range.substr(weight + 2))).Number() == 0)
      continue;
    accepts.json |= IsAmong(type, {"application/json", "application/*", "*/*"});
    accepts.events |= IsAmong(type, {"text/event-stream", "text/*", "*/*"});
  }
  return accepts;
}

HttpResponse Denied(const Denial& denial, std::string_view id) {
  return {denial.status,
          ComposeError(id, denial.code, "[understudy] " + denial.message, denial.data),
          denial.headers};
}

std::optional<Denial> FaultOfHead(const ServedRequest& head) {
  const bool has_session = head.headers.contains(Lower(kSessionHeader));
  if (head.method != "POST" && !(has_session && (head.method == "GET" || head.method == "DELETE")))
    return Denial{405,
                  kBadTransport,
                  "The method must be POST, or in a session GET or DELETE",
                  {},
                  {{"Allow", has_session ? "GET, POST, DELETE" : "POST"}}};
  if (head.method == "POST" &&
      !Lower(head.HeaderValue("content-type")).starts_with("application/json"))
    return Denial{415, kBadTransport, "The Content-Type must be application/json"};
  const Accepts accepts = AcceptsOf(head.headers);
  if (head.method == "GET" && !accepts.events) return NeedsEventStream();
  if (head.method == "POST" && !accepts.json && !accepts.events)
    return Denial{406, kBadTransport, "Accept must name application/json or text/event-stream"};
  return std::nullopt;
}

std::optional<Denial> FaultOfBody(const Line& line) {
  if (Is<Frame>(line.content)) return std::nullopt;
  if (const auto* batch = std::get_if<Batch>(&line.content);
      batch != nullptr && batch->Frames().size() == batch->members.size())
    return std::nullopt;
  if (Is<Oversize>(line.content))
    return Denial{413, kInvalidRequest, "The message is nested too deep"};
  const auto* malformed = std::get_if<Malformed>(&line.content);
  if (Is<Batch>(line.content) || (malformed != nullptr && malformed->is_json))
    return Denial{400, kInvalidRequest, "Invalid request: expected a JSON-RPC 2.0 message"};
  return Denial{400, kParseError, "Parse error: the body is not JSON"};
}

bool HasHandshakeVersion(const HeaderMap& headers) {
  const std::string* version = FindHeader(headers, kVersionHeader);
  return version == nullptr ||
         IsAmong(*version, {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"});
}

bool IsModern(const Frame& message, const HeaderMap& headers) {
  if (message->version) return true;
  return message->method != Method::kInitialize &&
         (message->method == Method::kDiscover || !HasHandshakeVersion(headers));
}

std::optional<Denial> CheckModernRequest(const Frame& request, const HeaderMap& headers,
                                         const ToolHeaders& tools) {
  if (!request->version.is_string() || !request->meta[kCapabilitiesKey].is_object())
    return Denial{400, kInvalidParams,
                  "The request's _meta lacks its protocolVersion or its clientCapabilities"};
  const std::string* version = FindHeader(headers, kVersionHeader);
  if (version == nullptr || !request->version.Spells(*version)) return Mismatch(kVersionHeader);
  for (const Header& mirrored : tools.Mirror(request)) {
    const std::string* value = FindHeader(headers, mirrored.name);
    if (value == nullptr || !Agrees(*value, mirrored.value)) return Mismatch(mirrored.name);
  }
  // The revision has none of these, and they would change or show what others share.
  const Method method = request->method;
  if (method == Method::kInitialize || method == Method::kPing || method == Method::kSetLevel ||
      method == Method::kSubscribe || method == Method::kUnsubscribe ||
      method == Method::kTasksList || method == Method::kTasksResult ||
      request->method_text.String().starts_with("understudy/"))
    return Denial{404, kMethodNotFound, "Method not found"};
  return std::nullopt;
}

int StatusOfModern(const Frame& response) {
  if (response->kind != FrameKind::kError) return 200;
  const double code = response->body["code"].Number().value_or(0);
  if (code == kMethodNotFound) return 404;
  return code == kMissingCapability || code == kUnsupportedRevision || code == kHeaderMismatch
             ? 400
             : 200;
}

std::optional<std::string> Refusals::Add(int status, std::string_view why, Instant now) {
  constexpr Duration kQuiet = 10s;
  Tally& tally = by_status_[status];
  ++tally.count;
  if (now < tally.quiet_until) return std::nullopt;
  tally.quiet_until = now + kQuiet;
  const uint64_t unlogged = tally.count - 1 - std::exchange(tally.logged, tally.count);
  return Cat("refused a request with ", status, ": ", why,
             unlogged == 0 ? "" : Cat(" (and ", unlogged, " more since the last such line)"));
}

}  // namespace understudy
