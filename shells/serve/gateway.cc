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
               settings_,
               server.program,
               server.secrets,
               server.snapshots,
               session_log,
               *this,
               from_client_,
               to_client_,
               plan_.make_recorder,
               [this] { code_.files().DropStaleBytecode(); },
               [this](uint64_t number) { code_.RunBuild(number); },
               [this](Signal signal) { code_.SignalBuild(signal); },
               [this](uint64_t number) { code_.ReadChannel(number); },
               [this](uint64_t number) { ended_.push_back(number); }},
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
  if (const std::optional<HttpResponse> response = Route(exchange, request))
    http_.Respond(exchange, *response);
}

std::optional<HttpResponse> Gateway::Route(ExchangeId exchange, ServedRequest& request) {
  if (request.method == "POST") return OnPost(exchange, request);
  const std::string id = request.HeaderValue(Lower(kSessionHeader));
  if (request.method == "DELETE") {
    const auto session = by_id_.find(id);
    const bool is_here = session != by_id_.end() && !session->second->is_closing();
    if (!is_here && !ids_.OpeningIn(id, std::chrono::system_clock::now())) return NoSuchSession();
    ids_.Revoke(id);
    if (is_here) session->second->Close();
    return HttpResponse{200};
  }
  std::variant<HandshakeSession*, HttpResponse> session = SessionOf(request);
  if (auto* refusal = std::get_if<HttpResponse>(&session)) return std::move(*refusal);
  http_.SetOwner(exchange, std::get<HandshakeSession*>(session)->number());
  std::get<HandshakeSession*>(session)->OnGet(exchange, request.HeaderValue("last-event-id"));
  return std::nullopt;
}

std::optional<HttpResponse> Gateway::OnPost(ExchangeId exchange, ServedRequest& request) {
  Line line = DecodeBody(from_client_, std::move(request.body));
  if (const std::optional<Denial> fault = FaultOfBody(line)) return Denied(*fault, "null");
  const auto* frame = std::get_if<Frame>(&line.content);
  const bool has_session = request.headers.contains(Lower(kSessionHeader));
  if (frame != nullptr && ((*frame)->version || !has_session) && IsModern(*frame, request.headers))
    return OnModern(exchange, *frame, request);

  if (frame != nullptr && (*frame)->method == Method::kInitialize &&
      (*frame)->kind == FrameKind::kRequest) {
    if (std::optional<HttpResponse> refusal = RefusalOfNewSession()) return refusal;
    HandshakeSession& session =
        AddSession(ids_.Issue((*frame)->body, std::chrono::system_clock::now()));
    http_.SetOwner(exchange, session.number());
    session.Open(exchange, std::move(line));
    return std::nullopt;
  }
  if (!has_session)
    return Denied({400, kBadTransport,
                   "The header Mcp-Session-Id is missing; open a session with initialize"},
                  "null");
  std::variant<HandshakeSession*, HttpResponse> session = SessionOf(request);
  if (auto* refusal = std::get_if<HttpResponse>(&session)) return std::move(*refusal);
  http_.SetOwner(exchange, std::get<HandshakeSession*>(session)->number());
  std::get<HandshakeSession*>(session)->OnPost(exchange, std::move(line));
  return std::nullopt;
}

std::optional<HttpResponse> Gateway::OnModern(ExchangeId exchange, const Frame& message,
                                              ServedRequest& request) {
  // To cancel is to hang up. A notification could name another client's request.
  if (message->kind != FrameKind::kRequest) return HttpResponse{202};
  const std::string_view id = message->id_text.text();
  if (shared_ != nullptr && shared_->is_closing())
    obstacle_to_sharing_ = std::exchange(shared_, nullptr)->obstacle();
  if (obstacle_to_sharing_) return Denied(NeedsHandshake(*obstacle_to_sharing_), id);
  if (shared_ == nullptr) {
    if (const std::optional<Denial> denial = CheckModernRequest(message, request.headers, {}))
      return Denied(*denial, id);
    if (phase_ >= Phase::kFinishingCalls) return RefusalOfNewSession();
    auto session =
        std::make_unique<SharedSession>(commons_, ++last_session_, plan_.session_timeout);
    shared_ = session.get();
    sessions_.emplace(last_session_, std::move(session));
    shared_->Open();
  }
  http_.SetOwner(exchange, shared_->number());
  shared_->OnPost(exchange, message, std::move(request.headers));
  return std::nullopt;
}

std::variant<HandshakeSession*, HttpResponse> Gateway::SessionOf(const ServedRequest& request) {
  if (!HasHandshakeVersion(request.headers))
    return Denied({400, kBadTransport, "The header MCP-Protocol-Version names an unknown revision"},
                  "null");
  const std::string id = request.HeaderValue(Lower(kSessionHeader));
  if (const auto known = by_id_.find(id); known != by_id_.end()) {
    if (!known->second->is_closing()) return known->second;
    if (known->second->was_refused()) ids_.Revoke(id);
  }
  const std::optional<std::string> opening = ids_.OpeningIn(id, std::chrono::system_clock::now());
  if (!opening) return NoSuchSession();
  if (std::optional<HttpResponse> refusal = RefusalOfNewSession()) return *std::move(refusal);
  HandshakeSession& session = AddSession(id);
  session.TakeUp(*opening);
  return &session;
}

std::optional<HttpResponse> Gateway::RefusalOfNewSession() const {
  const auto is_open = [](const auto& entry) { return !entry.second->is_closing(); };
  // Those that are closing still have their workers.
  const bool is_full =
      static_cast<size_t>(std::ranges::count_if(by_id_, is_open)) >= plan_.max_sessions ||
      sessions_.size() > 2 * plan_.max_sessions;
  if (!is_full && phase_ < Phase::kFinishingCalls) return std::nullopt;
  HttpResponse response = Denied({503, kBadTransport,
                                  is_full ? Cat("There are ", Count(plan_.max_sessions, "session"),
                                                " already (--max-sessions)")
                                          : "This replica is shutting down"},
                                 "null");
  response.headers.push_back({"Retry-After", "1"});
  return response;
}

HandshakeSession& Gateway::AddSession(std::string id) {
  auto owned = std::make_unique<HandshakeSession>(commons_, ++last_session_, std::move(id),
                                                  plan_.session_timeout);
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
  if (ServedSession* session = FindSession(owner)) session->OnHangUp(exchange);
}

void Gateway::TellAll(const NewCode::What& what) {
  obstacle_to_sharing_.reset();
  for (const auto& [number, session] : sessions_) session->supervisor().Post(what);
}

void Gateway::RequestRollover(event::RolloverRequested request) {
  code_.OnChanged();
  obstacle_to_sharing_.reset();
  std::vector<Supervisor*> asked;
  for (const auto& [number, session] : sessions_) {
    if (!session->is_closing()) asked.push_back(&session->supervisor());
  }
  const action::RolloverOutcome if_none{request.ticket, Verdict::kActivated, {}, {}};
  rollovers_.emplace(request.ticket, PendingRollover{asked.size() + 1, if_none});
  for (Supervisor* supervisor : asked) supervisor->Post(request);
  OnOutcome(if_none);
}

void Gateway::OnStep(const Event& event, const std::vector<Action>& actions) {
  if (std::ranges::none_of(
          actions, [](const Action& action) { return Is<action::RolloverOutcome>(action); }))
    return observer_->OnStep(event, actions);
  for (const Action& action : actions) {
    if (const auto* outcome = std::get_if<action::RolloverOutcome>(&action)) {
      OnOutcome(*outcome);
    } else {
      observer_->OnStep(event, {action});
    }
  }
}

void Gateway::OnOutcome(const action::RolloverOutcome& outcome) {
  PendingRollover& pending = rollovers_.at(outcome.ticket);
  const bool is_worse = pending.worst.verdict == Verdict::kActivated
                            ? !outcome.generation.empty() || outcome.verdict != Verdict::kActivated
                            : outcome.verdict == Verdict::kRejected;
  if (is_worse) pending.worst = outcome;
  if (--pending.awaited == 0)
    observer_->OnStep({loop_.Now(), event::Tick{}},
                      {rollovers_.extract(outcome.ticket).mapped().worst});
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
    RemoveEnded();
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
