#include "core/hub/shared_server.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/mcp/dialect.h"
#include "core/version.h"
#include "core/wire/compose.h"

namespace understudy::hub {
namespace {

constexpr std::string_view kOurOpening = R"("opening")";
constexpr std::string_view kOurListing = R"("listing")";
constexpr size_t kMostClients = 1024;

std::string OwnInfo() {
  return JsonObject().Text("name", "understudy").Text("version", kProductVersion).Build();
}

std::string OwnParams() {
  return JsonObject()
      .Json("_meta", JsonObject()
                         .Text(kVersionKey, kModernRevision)
                         .Json(kCapabilitiesKey, "{}")
                         .Json(kClientKey, OwnInfo())
                         .Build())
      .Build();
}

// It makes a client fall back to a handshake, since it is no error of revision 2026-07-28.
Denial NeedsHandshake(std::string_view obstacle) {
  return {400, kBadTransport, Cat("Open a session with initialize: the server ", obstacle)};
}

}  // namespace

void SharedServer::Start(SessionNumber number) {
  link_.emplace(out_, StartSession{number, /*shared=*/true});
  tools_ = nullptr;
  news_ = {};
  OnNews({.restarted = true});
  if (handshake_ == Handshake::kToBeTried) {
    phase_ = Phase::kTryingHandshake;
    return link_->Send(ComposeRequest(kOurOpening, Method::kInitialize,
                                      JsonObject()
                                          .Text("protocolVersion", "2025-11-25")
                                          .Json("capabilities", "{}")
                                          .Json("clientInfo", OwnInfo())
                                          .Build()));
  }
  phase_ = Phase::kDiscovering;
  link_->Send(ComposeRequest(kOurOpening, Method::kDiscover, OwnParams()));
  // An older server may ignore the first, but shows its age in its answer to this.
  link_->Send(ComposeRequest(kOurListing, Method::kToolsList, OwnParams()));
}

void SharedServer::OnPost(ExchangeId exchange, const Frame& request, const HeaderMap& headers,
                          Instant arrived_at) {
  std::optional<Denial> denial = CheckModernRequest(request, headers, tool_headers_);
  // The session speaks one revision, whatever else the server could.
  if (!denial && !request->version.Spells(kModernRevision))
    denial = {400, kUnsupportedRevision, "Unsupported protocol version",
              JsonObject()
                  .Json("supported", JsonArray({Quote(kModernRevision)}))
                  .Json("requested", request->version.text())
                  .Build()};
  if (!denial && request->method == Method::kListen && !out_.TakesEvents(exchange))
    denial = NeedsEventStream();
  if (denial) return out_.Respond(exchange, Denied(*denial, request->id_text.text()));

  const Caller caller{{request, Arrival{NumberOf(exchange)}, arrived_at},
                      std::hash<std::string>()(Canonical(request->meta[kClientKey].text()))};
  if (const auto refusal =
          MemoryOf(caller.client).Admit(caller.call, *tools_, plan_.settings, out_.now()))
    return out_.Respond(exchange,
                        {200, ComposeFailure(request, *refusal, {}, plan_.settings.failures)});
  callers_.emplace(exchange, caller);
  link_->Send(switchboard_.Connect(exchange, request));
}

// Not at once, since the status of a response depends on its answer.
void SharedServer::OnSlow(ExchangeId exchange, bool again) {
  const auto caller = callers_.find(exchange);
  if (again && caller != callers_.end() && out_.TakesEvents(exchange) &&
      !std::exchange(caller->second.streams, true))
    out_.SendEvent(exchange);
}

void SharedServer::OnHangUp(ExchangeId exchange) {
  callers_.erase(exchange);
  if (const std::optional<SharedText> cancellation = switchboard_.HangUp(exchange))
    link_->Send(*cancellation);
}

void SharedServer::OnStep(const std::vector<understudy::Action>& actions) {
  if (const std::optional<News> news = news_.OnStep(actions, plan_.settings)) OnNews(*news);
}

void SharedServer::OnNews(News news) {
  for (auto& [key, client] : clients_) client.memory.OnNews(news, plan_.settings);
}

void SharedServer::OnLine(const SharedText& line) {
  const Line decoded = out_.DecodeOutput(line);
  const auto* frame = std::get_if<Frame>(&decoded.content);
  if (frame == nullptr) return;
  const std::string_view id = (*frame)->id_text.text();
  if ((*frame)->kind == FrameKind::kRequest)
    return link_->Send(ComposeError(
        id, kMethodNotFound, "[understudy] Revision 2026-07-28 has no requests to the client"));
  if (id == kOurOpening || id == kOurListing) return OnOwnAnswer(*frame);

  std::optional<Switchboard::Routed> routed = switchboard_.Route(*frame);
  if (!routed) return;
  const ExchangeId exchange = routed->caller;
  Caller& caller = callers_.at(exchange);
  if (frame->is_response()) {
    // The result is the same under either id, so only a notice makes it worth a second reading.
    const SharedText told =
        MemoryOf(caller.client)
            .OnAnswered(caller.call, *frame, *tools_, plan_.settings, out_.now());
    if (told.size() != frame->text().size())
      routed->line = WithId(Reread(told), caller.call.request->id_text.text());
  }
  if (frame->is_response() && !caller.streams) {
    out_.Respond(exchange, {StatusOfModern(*frame), std::move(routed->line)});
  } else if (out_.TakesEvents(exchange)) {
    out_.SendEvent(exchange, {}, std::move(routed->line));
    caller.streams = true;
  }
  if (!routed->is_last) return;
  out_.EndStream(exchange);
  callers_.erase(exchange);
}

void SharedServer::OnOwnAnswer(const Frame& response) {
  if (link_->closing()) return;
  if (phase_ == Phase::kTryingHandshake) return OnHandshakeAnswered(response);
  // It may be one that dies of a discovery, so a handshake is still worth trying.
  if (IsFailure(response))
    return TurnAway(NeedsHandshake("has not answered in revision 2026-07-28"));
  const bool is_discovery = response->id_text.text() == kOurOpening;
  if (is_discovery && ListsVersion(response->body["supportedVersions"], kModernRevision)) {
    phase_ = Phase::kListing;
    if (tools_) OnTools(SharedCatalog(tools_));
  } else if (is_discovery || (phase_ == Phase::kDiscovering && !response->result_type &&
                              response->body["code"].Number() != kMethodNotFound)) {
    StopSharing(plan_.settings.develops() ? "cannot start, or does not speak revision 2026-07-28"
                                          : "does not speak revision 2026-07-28");
  }
}

void SharedServer::OnHandshakeAnswered(const Frame& response) {
  handshake_ = Handshake::kUnasked;
  if (response->kind == FrameKind::kResult)
    return StopSharing("has tools that may keep state for one session");
  if (IsFailure(response)) return TurnAway(ServerHasEnded());
  handshake_ = Handshake::kRefused;
  out_.Add(
      Log{"the server refuses initialize, so its clients share one worker, and may see each "
          "other's state"});
  link_->Close("the server has refused a handshake");
}

// Also after each rollover.
void SharedServer::OnTools(const SharedCatalog& tools) {
  tools_ = tools;
  if (link_->closing() || (phase_ != Phase::kListing && phase_ != Phase::kServing)) return;
  if (!plan_.settings.share && handshake_ != Handshake::kRefused &&
      !CanBeShared(*tools, plan_.settings)) {
    handshake_ = Handshake::kToBeTried;
    return link_->Close("its tools may keep state for one session");
  }
  phase_ = Phase::kServing;
  link_->OnUsed();
  tool_headers_ = {};
  tool_headers_.Learn(JsonView(JsonArray(tools->Definitions())));
}

void SharedServer::OnEnded() {
  if (!link_->closing()) passing_denial_ = ServerHasEnded();
  link_->OnClosing();
  switchboard_ = {};
  for (const auto& [exchange, caller] : std::exchange(callers_, {})) {
    const Frame& request = caller.call.request;
    const SharedText lost =
        ComposeLostAnswer(request->id_text.text(), plan_.settings.failures.unknown_code);
    // A listen that merely ends is opened again.
    if (request->method != Method::kListen)
      caller.streams ? out_.SendEvent(exchange, {}, lost) : out_.Respond(exchange, {200, lost});
    out_.EndStream(exchange);
  }
}

void SharedServer::OnNewCode() {
  obstacle_.reset();
  if (!link_) handshake_ = Handshake::kUnasked;
}

void SharedServer::OnTick() {
  if (!IsDue(deadline(), out_.now())) return;
  if (!serving()) return TurnAway(ServerIsLate());
  link_->Close(Cat("it was unused for ", Spell(*plan_.session_timeout), " (--session-timeout)"));
}

Deadline SharedServer::deadline() const {
  if (!link_ || link_->closing()) return std::nullopt;
  if (!serving())
    return link_->used_at() + plan_.settings.startup_timeout.value_or(kDefaultStartupTimeout);
  return in_use() ? std::nullopt : After(link_->used_at(), plan_.session_timeout);
}

std::optional<Denial> SharedServer::denial() const {
  return obstacle_ ? NeedsHandshake(*obstacle_) : passing_denial_;
}

void SharedServer::TurnAway(Denial denial) {
  link_->Close(denial.message);
  passing_denial_ = std::move(denial);
}

void SharedServer::StopSharing(std::string obstacle) {
  link_->Close(Cat("the server ", obstacle, ", so each client gets a worker of its own"));
  obstacle_ = std::move(obstacle);
}

ClientSetups& SharedServer::MemoryOf(size_t client) {
  if (clients_.size() == kMostClients && !clients_.contains(client))
    clients_.erase(std::ranges::min_element(
        clients_, {}, [](const auto& entry) { return entry.second.seen_at; }));
  Client& known = clients_[client];
  known.seen_at = out_.now();
  return known.memory;
}

}  // namespace understudy::hub
