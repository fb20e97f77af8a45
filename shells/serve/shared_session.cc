#include "shells/serve/shared_session.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/mcp/catalog.h"
#include "core/mcp/dialect.h"
#include "core/version.h"
#include "core/wire/compose.h"
#include "shells/serve/gate.h"

namespace understudy {
namespace {

constexpr std::string_view kModernRevision = "2026-07-28";
constexpr std::string_view kOurDiscovery = R"("discovery")";
constexpr std::string_view kOurListing = R"("listing")";
constexpr int kUnsupportedRevision = -32022;

std::string OwnParams() {
  return JsonObject()
      .Json(
          "_meta",
          JsonObject()
              .Text(kVersionKey, kModernRevision)
              .Json(kCapabilitiesKey, "{}")
              .Json(
                  "io.modelcontextprotocol/clientInfo",
                  JsonObject().Text("name", "understudy").Text("version", kProductVersion).Build())
              .Build())
      .Build();
}

bool Lists(JsonView versions, const std::string& version) {
  return std::ranges::any_of(versions.Elements(),
                             [&](JsonView each) { return each.Spells(version); });
}

// What it prints may be about any client.
Settings WithPrivateOutput(Settings settings) {
  settings.private_output = true;
  return settings;
}

}  // namespace

Denial NeedsHandshake(const std::string& obstacle) {
  return {400, kBadTransport, Cat("Open a session with initialize: the server ", obstacle)};
}

SharedSession::SharedSession(const Commons& commons, Settings settings, uint64_t number,
                             Timeout timeout)
    : ServedSession(commons, WithPrivateOutput(std::move(settings)), number, timeout),
      patience_(part(), [this] {
        TurnAway({503, kBadTransport, "The server did not start in time (--startup-timeout)"});
      }) {}

void SharedSession::Open() {
  patience_.Set(part().Now() + settings().startup_timeout.value_or(kDefaultStartupTimeout));
  Start();
  Submit(ComposeRequest(kOurDiscovery, Method::kDiscover, OwnParams()));
  // An older server may ignore the first, but shows its age in its answer to this.
  Submit(ComposeRequest(kOurListing, Method::kToolsList, OwnParams()));
}

void SharedSession::OnPost(ExchangeId exchange, const Frame& request, HeaderMap headers) {
  Held held{request, std::move(headers)};
  if (reviewed_) return Connect(exchange, held);
  held_.emplace(exchange, std::move(held));
  if (is_closing()) return TurnAway(ServerHasEnded());
  part().Stir();
}

void SharedSession::Connect(ExchangeId exchange, const Held& held) {
  const Frame& request = held.request;
  std::optional<Denial> denial = CheckModernRequest(request, held.headers, tool_headers_);
  // The session speaks one revision, whatever else the server could.
  if (!denial && !request->version.Spells(kModernRevision))
    denial = {400, kUnsupportedRevision, "Unsupported protocol version",
              JsonObject()
                  .Json("supported", JsonArray({Quote(kModernRevision)}))
                  .Json("requested", request->version.text())
                  .Build()};
  if (denial) return commons().http.Respond(exchange, Denied(*denial, request->id_text.text()));
  streaming_.emplace(exchange, false);
  Submit(switchboard_.Connect(exchange, request));
}

// Not at once, since the status of a response depends on its answer.
void SharedSession::OnSlow(ExchangeId exchange, bool again) {
  const auto caller = streaming_.find(exchange);
  if (again && caller != streaming_.end() && !std::exchange(caller->second, true))
    commons().http.SendEvent(exchange, {}, {});
}

void SharedSession::OnHangUp(ExchangeId exchange) {
  held_.erase(exchange);
  streaming_.erase(exchange);
  if (const std::optional<SharedText> cancellation = switchboard_.HangUp(exchange))
    Submit(*cancellation);
}

void SharedSession::Send(const SharedText& line) {
  const Line decoded = commons().to_client.Decode(line.view());
  const auto* frame = std::get_if<Frame>(&decoded.content);
  if (frame == nullptr) return;
  const std::string_view id = (*frame)->id_text.text();
  if ((*frame)->kind == FrameKind::kRequest)
    return Submit(ComposeError(id, kMethodNotFound,
                               "[understudy] Revision 2026-07-28 has no requests to the client"));
  if (id == kOurDiscovery || id == kOurListing) return OnOwnAnswer(*frame);
  const std::optional<Switchboard::Routed> routed = switchboard_.Route(*frame);
  if (!routed) return;
  HttpServer& http = commons().http;
  if (frame->is_response() && !streaming_.at(routed->caller)) {
    http.Respond(routed->caller, {StatusOfModern(*frame), routed->line});
  } else {
    http.SendEvent(routed->caller, {}, routed->line);
    streaming_.at(routed->caller) = true;
  }
  if (!routed->is_last) return;
  http.EndStream(routed->caller);
  streaming_.erase(routed->caller);
}

void SharedSession::OnOwnAnswer(const Frame& response) {
  const bool has_failed = response->kind == FrameKind::kError;
  const bool is_discovery = response->id_text.text() == kOurDiscovery;
  if (is_closing()) return;
  if (has_failed && response->body["data"]["outcome"]) {
    // It may be one that dies of a discovery, so a handshake is still worth trying.
    return TurnAway(NeedsHandshake("has not answered in revision 2026-07-28"));
  }
  if (is_discovery && !has_failed &&
      Lists(response->body["supportedVersions"], std::string(kModernRevision))) {
    is_modern_ = true;
  } else if (is_discovery || (!is_modern_ && !response->result_type &&
                              response->body["code"].Number() != kMethodNotFound)) {
    TurnAway(NeedsHandshake(obstacle_.emplace(
        settings().develops() ? "cannot start, or does not speak revision 2026-07-28"
                              : "does not speak revision 2026-07-28")));
  }
}

void SharedSession::Flush() {
  if (is_modern_ && !is_closing()) ReviewTools();
  SetInUse(switchboard_.size() + held_.size() > 0);
}

// Also after each reload.
void SharedSession::ReviewTools() {
  const SharedCatalog tools = supervisor().Tools();
  if (!tools || std::exchange(reviewed_, tools) == tools) return;
  patience_.Set(std::nullopt);
  if (KeepsSessionState(*tools, settings()))
    return TurnAway(NeedsHandshake(obstacle_.emplace("has tools that keep state for one session")));
  tool_headers_ = {};
  tool_headers_.Learn(JsonView(JsonArray(tools->Definitions())));
  for (const auto& [exchange, held] : std::exchange(held_, {})) Connect(exchange, held);
}

void SharedSession::TurnAway(const Denial& denial) {
  for (const auto& [exchange, held] : std::exchange(held_, {}))
    commons().http.Respond(exchange, Denied(denial, held.request->id_text.text()));
  Close();
}

void SharedSession::Finish() {
  TurnAway(ServerHasEnded());
  for (const auto& [exchange, is_streaming] : std::exchange(streaming_, {}))
    commons().http.EndStream(exchange);
  ServedSession::Finish();
}

}  // namespace understudy
