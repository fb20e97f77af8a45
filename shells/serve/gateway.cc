#include "shells/serve/gateway.h"

#include <algorithm>

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"
#include "core/version.h"
#include "core/wire/compose.h"
#include "shells/serve/totals.h"

namespace understudy {
namespace {

using Verdict = action::RolloverOutcome::Verdict;

// Sessions are numbered from 1.
constexpr uint64_t kNobody = 0;

HttpResponse Text(int status, std::string text) {
  return {status, SharedText(std::move(text)), {}, "text/plain; charset=utf-8"};
}

HttpResponse NoSuchSession() { return Denied({404, -32001, "Session not found; open a new one"}); }

// A worker needs one line. A tab is spacing too, and is as wrong inside a string.
Line DecodeBody(Decoder& decoder, ByteBuffer body) {
  if (body.view().find('\n') == std::string_view::npos &&
      body.view().find('\r') == std::string_view::npos)
    return decoder.Decode(RawLine{std::move(body)});
  std::string line(body.view());
  std::ranges::replace_if(
      line, [](char byte) { return byte == '\n' || byte == '\r'; }, '\t');
  return decoder.Decode(line);
}

}  // namespace

Gateway::Gateway(Loop& loop, LogSink& log, SessionLog& session_log, Server server, ServePlan plan)
    : loop_(loop),
      log_(log),
      plan_(std::move(plan)),
      settings_(server.settings),
      ids_(plan_.session_key),
      http_(loop, std::move(plan_.listener.socket), settings_.max_frame, settings_.max_retained,
            *this),
      code_(loop, server.reaper, server.secrets, plan_.build,
            {.tell_all = [this](const NewCode::What& what) { TellAll(what); },
             .tell =
                 [this](uint64_t number, const NewCode::What& what) {
                   if (number == kNobody) return PrepareCodeForNobody(what);
                   if (ServedSession* session = FindSession(number))
                     session->supervisor().Post(what);
                 },
             .relay =
                 [&log, &session_log](std::string_view unmasked, std::string_view masked) {
                   log.Relay(unmasked);
                   session_log.OnCommandOutput(masked);
                 }}),
      commons_{loop,
               log,
               http_,
               server.reaper,
               server.program,
               server.secrets,
               server.snapshots,
               session_log,
               from_client_,
               to_client_,
               plan_.make_recorder,
               [this] { code_.files().DropStaleBytecode(); },
               [this](uint64_t number) { code_.RunBuild(number); },
               [this](Signal signal) { code_.SignalBuild(signal); },
               [this](uint64_t number, bool is_new) { code_.ReadChannel(number, is_new); },
               [this](uint64_t number) { ended_.push_back(number); },
               std::bind_front(&Gateway::OnStep, this)},
      phase_timer_(loop, [] {}),
      before_waiting_(loop, [this] { Flush(); }) {
  for (const Signal signal : {Signal::kTerminate, Signal::kInterrupt, Signal::kHangUp})
    signals_.emplace_back(loop, static_cast<int>(signal), [this, signal] { OnSignal(signal); });
}

// A balancer's probes come with no token, and under any Host.
std::optional<HttpResponse> Gateway::Admit(const ServedRequest& head) {
  if (head.path == "/healthz") return Text(200, "ok");
  if (head.path == "/readyz")
    return phase_ == Phase::kReady ? Text(200, "ok") : Text(503, "draining");
  if (head.path != "/mcp" && head.path != "/mcp/" && head.path != "/metrics")
    return Text(404, "The endpoint is /mcp");
  if (std::optional<HttpResponse> refusal = plan_.gate.Refusal(head)) return refusal;
  if (head.path == "/metrics")
    return HttpResponse{
        200, SharedText(std::string(Trim(plan_.metrics()))), {}, "text/plain; version=0.0.4"};
  const bool has_session = head.headers.contains(Lower(kSessionHeader));
  if (head.method != "POST" && !(has_session && (head.method == "GET" || head.method == "DELETE")))
    return HttpResponse{405, {}, {{"Allow", has_session ? "GET, POST, DELETE" : "POST"}}};
  if (head.method == "POST" &&
      !Lower(head.HeaderValue("content-type")).starts_with("application/json"))
    return Denied({415, kBadTransport, "The Content-Type must be application/json"});
  return std::nullopt;
}

void Gateway::OnRequest(ExchangeId exchange, ServedRequest request) {
  code_.files().Report();
  std::optional<Line> body;
  if (request.method == "POST") body = DecodeBody(from_client_, std::exchange(request.body, {}));
  http_.SetOwner(exchange, kNobody);
  Dispatch(exchange, {std::move(request), std::move(body)});
}

void Gateway::Dispatch(ExchangeId exchange, Incoming incoming) {
  const Routed routed = Route(exchange, incoming);
  if (const auto* response = std::get_if<HttpResponse>(&routed)) http_.Respond(exchange, *response);
  if (Is<Waits>(routed)) waiting_.emplace(exchange, std::move(incoming));
}

Gateway::Routed Gateway::Route(ExchangeId exchange, const Incoming& incoming) {
  const ServedRequest& request = incoming.request;
  if (request.method == "DELETE") return OnDelete(request.HeaderValue(Lower(kSessionHeader)));
  if (!incoming.body) return OnRequestInSession(exchange, incoming);
  if (const std::optional<Denial> fault = FaultOfBody(*incoming.body))
    return Denied(*fault, "null");
  const bool has_session = request.headers.contains(Lower(kSessionHeader));
  if (const auto* frame = std::get_if<Frame>(&incoming.body->content)) {
    if (((*frame)->version || !has_session) && IsModern(*frame, request.headers))
      return OnModern(exchange, *frame, request.headers);
    if ((*frame)->method == Method::kInitialize && (*frame)->kind == FrameKind::kRequest)
      return OnInitialize(exchange, *incoming.body);
  }
  if (has_session) return OnRequestInSession(exchange, incoming);
  return Denied(
      {400, kBadTransport, "The header Mcp-Session-Id is missing; open a session with initialize"},
      "null");
}

Gateway::Routed Gateway::OnDelete(const std::string& id) {
  const auto session = by_id_.find(id);
  const bool is_here = session != by_id_.end() && !session->second->is_closing();
  if (!is_here && !ids_.OpeningIn(id, std::chrono::system_clock::now())) return NoSuchSession();
  ids_.Revoke(id);
  if (is_here) session->second->Close();
  return HttpResponse{200};
}

Gateway::Routed Gateway::OnInitialize(ExchangeId exchange, const Line& initialize) {
  if (std::optional<Routed> lack = LackOfRoom()) return *std::move(lack);
  HandshakeSession& session = AddSession(
      ids_.Issue(std::get<Frame>(initialize.content)->body, std::chrono::system_clock::now()));
  http_.SetOwner(exchange, session.number());
  session.Open(exchange, initialize);
  return Taken{};
}

Gateway::Routed Gateway::OnModern(ExchangeId exchange, const Frame& message,
                                  const HeaderMap& headers) {
  // To cancel is to hang up. A notification could name another client's request.
  if (message->kind != FrameKind::kRequest) return HttpResponse{202};
  const std::string_view id = message->id_text.text();
  if (shared_ != nullptr && shared_->is_closing())
    obstacle_to_sharing_ = std::exchange(shared_, nullptr)->obstacle();
  if (obstacle_to_sharing_) return Denied(NeedsHandshake(*obstacle_to_sharing_), id);
  if (shared_ == nullptr) {
    if (const std::optional<Denial> denial = CheckModernRequest(message, headers, {}))
      return Denied(*denial, id);
    if (std::optional<Routed> lack = LackOfRoom()) return *std::move(lack);
    auto session = std::make_unique<SharedSession>(commons_, settings_, ++last_session_,
                                                   plan_.session_timeout);
    shared_ = session.get();
    sessions_.emplace(last_session_, std::move(session));
    shared_->Open();
  }
  http_.SetOwner(exchange, shared_->number());
  shared_->OnPost(exchange, message, headers);
  return Taken{};
}

Gateway::Routed Gateway::OnRequestInSession(ExchangeId exchange, const Incoming& incoming) {
  const ServedRequest& request = incoming.request;
  if (!HasHandshakeVersion(request.headers))
    return Denied({400, kBadTransport, "The header MCP-Protocol-Version names an unknown revision"},
                  "null");
  const std::string id = request.HeaderValue(Lower(kSessionHeader));
  const auto known = by_id_.find(id);
  HandshakeSession* session = known != by_id_.end() ? known->second : nullptr;
  if (session != nullptr && session->was_refused()) return NoSuchSession();
  if (session == nullptr || session->is_closing()) {
    const std::optional<std::string> opening = ids_.OpeningIn(id, std::chrono::system_clock::now());
    if (!opening) return NoSuchSession();
    // Its last worker may still be saving.
    if (session != nullptr) return Waits{};
    if (std::optional<Routed> lack = LackOfRoom()) return *std::move(lack);
    session = &AddSession(id);
    session->TakeUp(*opening);
  }
  http_.SetOwner(exchange, session->number());
  if (incoming.body) {
    session->OnPost(exchange, *incoming.body);
  } else {
    session->OnGet(exchange, request.HeaderValue("last-event-id"));
  }
  return Taken{};
}

std::optional<Gateway::Routed> Gateway::LackOfRoom() const {
  const bool is_leaving = phase_ >= Phase::kFinishingCalls;
  if (!is_leaving && sessions_.size() < plan_.max_sessions) return std::nullopt;
  if (!is_leaving &&
      std::ranges::any_of(sessions_, [](const auto& entry) { return entry.second->is_closing(); }))
    return Waits{};
  HttpResponse response = Denied(
      {503, kBadTransport,
       is_leaving
           ? "This replica is shutting down"
           : Cat("The limit of ", Count(plan_.max_sessions, "session"),
                 " is reached (--max-sessions). One ends by DELETE, or after --session-timeout")},
      "null");
  response.headers.push_back({"Retry-After", "1"});
  return response;
}

HandshakeSession& Gateway::AddSession(std::string id) {
  auto owned = std::make_unique<HandshakeSession>(commons_, settings_, ++last_session_,
                                                  std::move(id), plan_.session_timeout);
  HandshakeSession& session = *owned;
  sessions_.emplace(last_session_, std::move(owned));
  by_id_[session.id()] = &session;
  return session;
}

ServedSession* Gateway::FindSession(uint64_t number) {
  const auto session = sessions_.find(number);
  return session == sessions_.end() ? nullptr : session->second.get();
}

void Gateway::OnSlow(ExchangeId exchange, uint64_t owner, bool again) {
  if (ServedSession* session = FindSession(owner)) session->OnSlow(exchange, again);
}

void Gateway::OnHangUp(ExchangeId exchange, uint64_t owner) {
  waiting_.erase(exchange);
  if (ServedSession* session = FindSession(owner)) session->OnHangUp(exchange);
}

void Gateway::TellAll(const NewCode::What& what) {
  obstacle_to_sharing_.reset();
  for (const auto& [number, session] : sessions_) session->supervisor().Post(what);
}

void Gateway::RequestRollover(event::RolloverRequested request) {
  code_.OnChanged();
  obstacle_to_sharing_.reset();
  std::set<uint64_t> asked;
  for (const auto& [number, session] : sessions_) {
    if (!session->is_closing()) asked.insert(number);
  }
  rollovers_.Begin(request.ticket, asked.empty() ? std::set{kNobody} : asked);
  for (const uint64_t number : asked) sessions_.at(number)->supervisor().Post(request);
  if (asked.empty())
    plan_.build.empty() ? PrepareCodeForNobody(event::BuildFinished{}) : code_.RunBuild(kNobody);
}

// With no session, a rollover builds and verifies what the next will start.
void Gateway::PrepareCodeForNobody(const NewCode::What& last) {
  const auto* read = std::get_if<event::ChannelRead>(&last);
  std::optional<std::string> failure;
  std::string generation = "1";
  if (read == nullptr) {
    if (const auto& fault = std::get<event::BuildFinished>(last).failure)
      failure = Cat("the build failed: ", *fault);
    if (!failure && settings_.follows_channel) return code_.ReadChannel(kNobody, /*is_new=*/false);
  } else {
    Match(
        read->release, [&](const Release& release) { generation = release.generation; },
        [&](const std::string& fault) { failure = fault; });
  }
  for (const Ticket ticket : rollovers_.Awaiting(kNobody))
    OnOutcome(kNobody, /*is_ending=*/false,
              {ticket, failure ? Verdict::kRejected : Verdict::kActivated,
               failure ? "" : generation, failure.value_or("")});
}

void Gateway::OnStep(const ServedSession& session, const Event& event,
                     const std::vector<Action>& actions) {
  bool has_outcome = false;
  for (const Action& action : actions) {
    has_outcome = has_outcome || Is<action::RolloverOutcome>(action);
    const auto* log = std::get_if<action::Log>(&action);
    if (log != nullptr && log->occurrence == Occurrence::kRolloverRejected)
      code_.OnRejected(session.supervisor().Status().rejected_release());
  }
  if (!has_outcome) return observer_->OnStep(event, actions);
  for (const Action& action : actions) {
    if (const auto* outcome = std::get_if<action::RolloverOutcome>(&action)) {
      OnOutcome(session.number(), session.is_closing(), *outcome);
    } else {
      observer_->OnStep(event, {action});
    }
  }
}

void Gateway::OnOutcome(uint64_t session, bool is_ending, const action::RolloverOutcome& outcome) {
  if (const auto joint = rollovers_.OnOutcome(session, is_ending, outcome))
    observer_->OnStep({loop_.Now(), event::Tick{}}, {*joint});
}

v1::Status Gateway::Status(bool with_vitals) const {
  v1::Status totals = counts_of_ended_;
  totals.set_product_version(std::string(kProductVersion));
  totals.set_uptime_seconds(std::chrono::duration<double>(loop_.Age()).count());
  totals.set_session(phase_ == Phase::kReady ? v1::SESSION_PHASE_LIVE : v1::SESSION_PHASE_CLOSING);
  totals.set_service(v1::SERVICE_PHASE_SERVING);
  totals.set_rollover(v1::ROLLOVER_PHASE_NONE);
  for (const auto& [number, session] : sessions_) {
    v1::Status status = session->supervisor().Status();
    if (with_vitals) session->supervisor().AddVitals(status);
    AddCounts(status, totals);
    AddPresent(status, number, totals);
  }
  totals.mutable_counters()->set_dropped_log_lines(log_.dropped_lines());
  totals.set_listen_address(plan_.listener.address);
  totals.set_sessions(sessions_.size());
  totals.set_client(Cat(Count(sessions_.size(), "session"), " at ", plan_.listener.address));
  return totals;
}

// After SIGTERM a balancer needs a moment to notice, and what it sends meanwhile is served.
void Gateway::OnSignal(Signal signal) {
  if (phase_ != Phase::kReady) {
    phase_ends_ = loop_.Now();
    return TellAll(event::ShutdownRequested{"a second signal", signal});
  }
  log_.Log("draining; a second signal ends the calls that still run");
  phase_ = Phase::kUnready;
  phase_ends_ = loop_.Now() + (signal == Signal::kTerminate && !sessions_.empty()
                                   ? settings_.drain_timeout.value_or(0s)
                                   : 0s);
}

void Gateway::AdvanceDrain() {
  const auto has_calls = [](const auto& entry) { return entry.second->has_calls(); };
  if (phase_ == Phase::kUnready && IsDue(phase_ends_, loop_.Now())) {
    phase_ = Phase::kFinishingCalls;
    phase_ends_ = loop_.Now() + settings_.stop_grace;
    http_.Drain();
  }
  if (phase_ == Phase::kFinishingCalls &&
      (IsDue(phase_ends_, loop_.Now()) || std::ranges::none_of(sessions_, has_calls))) {
    phase_ = Phase::kClosingSessions;
    phase_ends_.reset();
    for (const auto& [number, session] : sessions_) session->Close();
  }
  if (phase_ == Phase::kClosingSessions && sessions_.empty() && !phase_ends_)
    phase_ends_ = loop_.Now() + settings_.stop_grace;
  phase_timer_.Set(phase_ends_);
}

void Gateway::Flush() {
  for (bool is_busy = true; is_busy;) {
    code_.Flush();
    is_busy = http_.Flush();
    is_busy = loop_.FlushParts() || is_busy;
    if (!ended_.empty()) {
      RemoveEnded();
      for (auto& [exchange, incoming] : std::exchange(waiting_, {}))
        Dispatch(exchange, std::move(incoming));
      is_busy = true;
    }
    const Phase before = phase_;
    if (phase_ != Phase::kReady) AdvanceDrain();
    is_busy = is_busy || phase_ != before;
  }
  log_.Flush();
  if (phase_ == Phase::kClosingSessions && sessions_.empty() &&
      (!http_.has_output() || IsDue(phase_ends_, loop_.Now())))
    loop_.Stop();
}

void Gateway::RemoveEnded() {
  for (const uint64_t number : std::exchange(ended_, {})) {
    const std::unique_ptr<ServedSession> session = std::move(sessions_.extract(number).mapped());
    code_.Forget(number);
    AddCounts(session->supervisor().Status(), counts_of_ended_);
    if (session.get() == shared_)
      obstacle_to_sharing_ = std::exchange(shared_, nullptr)->obstacle();
    const auto* handshake = dynamic_cast<const HandshakeSession*>(session.get());
    if (handshake == nullptr) continue;
    if (handshake->was_refused()) ids_.Revoke(handshake->id());
    if (const auto entry = by_id_.find(handshake->id());
        entry != by_id_.end() && entry->second == handshake)
      by_id_.erase(entry);
  }
}

}  // namespace understudy
