#include "core/hub/hub.h"

#include <algorithm>

#include "core/base/check.h"
#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/base/words.h"

namespace understudy::hub {
namespace {

constexpr size_t kMostRevoked = 65'536;
constexpr Duration kTimeOutOfRotation = 10s;
// For a connection that has ended to show it, and for a new session to send its first request.
constexpr Duration kLongestWaitForRoom = 1s;

Denial NoSuchSession() { return {404, -32001, "Session not found; open a new one"}; }

// A worker needs one line. A tab is spacing too, and is as wrong inside a string.
ByteBuffer OnOneLine(ByteBuffer body) {
  if (body.view().find('\n') == std::string_view::npos &&
      body.view().find('\r') == std::string_view::npos)
    return body;
  std::string line(body.view());
  std::ranges::replace_if(
      line, [](char byte) { return byte == '\n' || byte == '\r'; }, '\t');
  return ByteBuffer(line);
}

const Frame* OnlyFrameOf(const std::optional<Line>& body) {
  return body ? std::get_if<Frame>(&body->content) : nullptr;
}

}  // namespace

Actions Hub::OnRequest(Instant now, ExchangeId exchange, ServedRequest request) {
  out_.AdvanceTo(now);
  out_.Open(exchange, AcceptsOf(request.headers));
  std::optional<Line> body;
  if (request.method == "POST") body = out_.DecodeInput(OnOneLine(std::move(request.body)));
  const Frame* frame = OnlyFrameOf(body);
  const bool ends_handshake = frame != nullptr && (*frame)->method == Method::kInitialized;
  Dispatch(exchange, {std::move(request), std::move(body), out_.now()});
  if (ends_handshake) DispatchWaiting();  // It may have ended the wait for a take-up.
  return EndTurn();
}

Actions Hub::OnSlow(Instant now, ExchangeId exchange, bool again) {
  out_.AdvanceTo(now);
  const SessionNumber owner = out_.OwnerOf(exchange);
  if (IsShared(owner)) shared_.OnSlow(exchange, again);
  if (HandshakeSession* session = FindSession(owner)) session->streams().OnSlow(exchange);
  return EndTurn();
}

Actions Hub::OnHangUp(Instant now, ExchangeId exchange) {
  out_.AdvanceTo(now);
  const SessionNumber owner = out_.OwnerOf(exchange);
  out_.Forget(exchange);
  waiting_.erase(exchange);
  if (IsShared(owner)) shared_.OnHangUp(exchange);
  if (HandshakeSession* session = FindSession(owner)) session->OnHangUp(exchange);
  Settle(owner, /*was_used=*/true);
  DispatchWaiting();
  return EndTurn();
}

Actions Hub::OnRefused(Instant now, int status, std::string_view why) {
  out_.AdvanceTo(now);
  Refuse(status, why);
  return EndTurn();
}

Actions Hub::OnWindowOpened(Instant now, ExchangeId window) {
  out_.AdvanceTo(now);
  sharing_.OnWindowOpened(window);
  return EndTurn();
}

Actions Hub::OnWindowLine(Instant now, ExchangeId window, const Line& line) {
  out_.AdvanceTo(now);
  sharing_.OnWindowLine(window, line);
  return EndTurn();
}

Actions Hub::OnWindowClosed(Instant now, ExchangeId window) {
  out_.AdvanceTo(now);
  sharing_.OnWindowClosed(window);
  return EndTurn();
}

Actions Hub::OnSessionActed(Instant now, SessionNumber session,
                            const std::vector<understudy::Action>& actions) {
  out_.AdvanceTo(now);
  for (const understudy::Action& action : actions) {
    turns_.OnActed(session, action);
    if (const auto* log = std::get_if<action::Log>(&action)) OnLog(session, *log);
    if (const auto* outcome = std::get_if<action::RolloverOutcome>(&action))
      OnOutcome(session, *outcome);
  }
  sharing_.IsGroup(session) ? sharing_.OnStep(session, actions) : OnStep(session, actions);
  return EndTurn();
}

Actions Hub::OnSessionTools(Instant now, SessionNumber session, const SharedCatalog& tools) {
  out_.AdvanceTo(now);
  failed_at_.reset();
  sharing_.IsGroup(session) ? sharing_.OnTools(session, tools) : OnTools(session, tools);
  return EndTurn();
}

Actions Hub::OnSessionBroken(Instant now, SessionNumber session) {
  out_.AdvanceTo(now);
  turns_.OnEnded(session);
  if (sharing_.IsGroup(session)) sharing_.OnEnded(session);
  if (IsShared(session)) shared_.OnEnded();
  if (HandshakeSession* own = FindSession(session)) own->OnEnded();
  for (const Ticket ticket : rollovers_.Awaiting(session))
    OnOutcome(session,
              {ticket, action::RolloverOutcome::Verdict::kRejected, {}, "the session is ending"});
  Settle(session);
  DispatchWaiting();
  return EndTurn();
}

Actions Hub::OnNewCode(Instant now, const Event::What& change) {
  out_.AdvanceTo(now);
  shared_.OnNewCode();
  sharing_.OnNewCode();
  for (const SessionLink* link : Supervised()) out_.Add(Post{link->number(), change});
  return EndTurn();
}

Actions Hub::OnRolloverRequested(Instant now, event::RolloverRequested request) {
  out_.AdvanceTo(now);
  shared_.OnNewCode();
  sharing_.OnNewCode();
  std::set<SessionNumber> asked;
  for (const SessionLink* link : Supervised()) {
    if (!link->closing()) asked.insert(link->number());
  }
  rollovers_.Begin(request.ticket, asked.empty() ? std::set{kNobody} : asked);
  for (const SessionNumber number : asked) out_.Add(Post{number, request});
  if (!asked.empty()) return EndTurn();
  if (!plan_.settings.builds) return OnCodePrepared(now, event::BuildFinished{});
  out_.Add(Build{});
  return EndTurn();
}

Actions Hub::OnCodePrepared(Instant now, const Event::What& outcome) {
  using Verdict = action::RolloverOutcome::Verdict;
  out_.AdvanceTo(now);
  std::optional<std::string> failure;
  std::string generation = "1";
  if (const auto* read = std::get_if<event::ChannelRead>(&outcome)) {
    Match(
        read->release, [&](const Release& release) { generation = release.generation; },
        [&](const std::string& fault) { failure = fault; });
  } else if (const auto& fault = std::get<event::BuildFinished>(outcome).failure) {
    failure = Cat("the build failed: ", *fault);
  } else if (plan_.settings.follows_channel) {
    out_.Add(VerifyRelease{});
    return EndTurn();
  }
  for (const Ticket ticket : rollovers_.Awaiting(kNobody))
    OnOutcome(kNobody, {ticket, failure ? Verdict::kRejected : Verdict::kActivated,
                        failure ? "" : generation, failure.value_or("")});
  return EndTurn();
}

// After SIGTERM a balancer needs a moment to notice, and what it sends meanwhile is served.
Actions Hub::OnSignal(Instant now, Signal signal) {
  out_.AdvanceTo(now);
  if (draining()) {
    if (phase_ < Phase::kClosingSessions) phase_ends_ = out_.now();
    for (const SessionLink* link : Supervised())
      out_.Add(Post{link->number(), event::ShutdownRequested{"a second signal", signal}});
    return EndTurn();
  }
  out_.Add(Log{"draining; a second signal ends the calls that still run"});
  phase_ = Phase::kUnready;
  const bool lingers = signal == Signal::kTerminate && sessions() > 0;
  phase_ends_ = out_.now() + (lingers ? plan_.settings.drain_timeout.value_or(0s) : 0s);
  return EndTurn();
}

Actions Hub::OnTick(Instant now) {
  out_.AdvanceTo(now);
  shared_.OnTick();
  sharing_.OnTick();
  while (!deadlines_.empty() && deadlines_.begin()->first <= out_.now()) {
    const SessionNumber number = deadlines_.begin()->second;
    FindSession(number)->OnTick();
    Settle(number);
  }
  DispatchWaiting();
  return EndTurn();
}

Deadline Hub::deadline() const {
  Deadline earliest = phase_ends_;
  KeepEarliest(earliest, shared_.deadline());
  KeepEarliest(earliest, next_look_for_room_);
  KeepEarliest(earliest, sharing_.deadline());
  KeepEarliest(earliest, quits_at_);
  if (!deadlines_.empty()) KeepEarliest(earliest, Deadline(deadlines_.begin()->first));
  return earliest;
}

bool Hub::IsReady(Instant now) const {
  return !draining() && (!failed_at_ || *failed_at_ + kTimeOutOfRotation <= now);
}

void Hub::CheckInvariants() const {
  UNDERSTUDY_CHECK(sessions() <= plan_.max_sessions && by_id_.size() == sessions_.size());
  UNDERSTUDY_CHECK(waiting_.size() <= out_.open_exchanges() && revoked_.size() <= kMostRevoked);
  UNDERSTUDY_CHECK(waiting_.empty() || sessions() > 0);
  ByteCount bytes;
  for (const auto& [number, entry] : sessions_) {
    bytes += entry.session.streams().bytes();
    UNDERSTUDY_CHECK(entry.deadline == entry.session.deadline());
  }
  UNDERSTUDY_CHECK(bytes == retained_);
}

void Hub::Dispatch(ExchangeId exchange, Incoming incoming) {
  const Frame* frame = OnlyFrameOf(incoming.body);
  const std::string id(frame != nullptr && (*frame)->kind == FrameKind::kRequest
                           ? (*frame)->id_text.text()
                           : "null");
  const Routed routed = Route(exchange, incoming);
  if (Is<Waits>(routed)) waiting_.emplace(exchange, std::move(incoming));
  if (const auto* denial = std::get_if<Denial>(&routed)) {
    Refuse(denial->status, denial->message);
    out_.Respond(exchange, Denied(*denial, id));
  }
}

void Hub::DispatchWaiting() {
  wanting_room_ = 0;
  next_look_for_room_.reset();
  for (auto& [exchange, incoming] : std::exchange(waiting_, {}))
    Dispatch(exchange, std::move(incoming));
  shared_.ForgetPassingDenial();
}

Hub::Routed Hub::Route(ExchangeId exchange, Incoming& incoming) {
  const ServedRequest& request = incoming.request;
  if (request.method == "DELETE")
    return OnDelete(exchange, request.HeaderValue(Lower(kSessionHeader)));
  if (!incoming.body) return OnRequestInSession(exchange, incoming);
  if (std::optional<Denial> fault = FaultOfBody(*incoming.body)) return *std::move(fault);
  const bool has_session = request.headers.contains(Lower(kSessionHeader));
  if (const Frame* frame = OnlyFrameOf(incoming.body)) {
    if (((*frame)->version || !has_session) && IsModern(*frame, request.headers))
      return OnModern(exchange, *frame, incoming);
    if ((*frame)->method == Method::kInitialize && (*frame)->kind == FrameKind::kRequest)
      return OnInitialize(exchange, incoming);
  }
  if (has_session) return OnRequestInSession(exchange, incoming);
  return Denial{400, kBadTransport,
                "The header Mcp-Session-Id is missing; open a session with initialize"};
}

Hub::Routed Hub::OnDelete(ExchangeId exchange, const std::string& id) {
  HandshakeSession* const session = FindSession(id);
  const bool is_here = session != nullptr && !session->link().closing();
  if (!is_here && !OpeningIn(id)) return NoSuchSession();
  Revoke(id);
  if (is_here) {
    session->link().Close("its client has ended it");
    Settle(session->link().number());
  }
  out_.Respond(exchange, {200});
  return Taken{};
}

Hub::Routed Hub::OnInitialize(ExchangeId exchange, Incoming& incoming) {
  Line& initialize = incoming.body.value();
  if (std::optional<Routed> lack = MakeRoom(incoming.arrived_at)) return *std::move(lack);
  HandshakeSession& session = AddSession(ids_.Issue(std::get<Frame>(initialize.content)->body));
  out_.Assign(exchange, session.link().number());
  session.Open(exchange, std::move(initialize), OpeningIn(session.id()).has_value());
  return Taken{};
}

Hub::Routed Hub::OnModern(ExchangeId exchange, const Frame& message, const Incoming& incoming) {
  // To cancel is to hang up. A notification could name another client's request.
  if (message->kind != FrameKind::kRequest) {
    out_.Respond(exchange, {202});
    return Taken{};
  }
  if (const std::optional<Denial> denial = shared_.denial()) {
    // To be sent to a handshake is the ordinary course of things.
    if (denial->status != 400) return *denial;
    out_.Respond(exchange, Denied(*denial, message->id_text.text()));
    return Taken{};
  }
  if (shared_.link() == nullptr) {
    if (auto denial = CheckModernRequest(message, incoming.request.headers, {}))
      return *std::move(denial);
    if (std::optional<Routed> lack = MakeRoom(incoming.arrived_at)) return *std::move(lack);
    shared_.Start(Increment(last_session_));
  }
  if (!shared_.serving()) return Waits{};
  out_.Assign(exchange, shared_.link()->number());
  shared_.link()->OnUsed();
  shared_.OnPost(exchange, message, incoming.request.headers, incoming.arrived_at);
  return Taken{};
}

Hub::Routed Hub::OnRequestInSession(ExchangeId exchange, Incoming& incoming) {
  const ServedRequest& request = incoming.request;
  if (!HasHandshakeVersion(request.headers))
    return Denial{400, kBadTransport, "The header MCP-Protocol-Version names an unknown revision"};
  const std::string id = request.HeaderValue(Lower(kSessionHeader));
  const std::string last_event_id = request.HeaderValue("last-event-id");
  const Frame* frame = OnlyFrameOf(incoming.body);
  const bool is_new = frame != nullptr && (*frame)->method == Method::kInitialized;
  const std::string given_id =
      frame != nullptr && frame->is_response() ? (*frame)->id_text.String() : last_event_id;

  HandshakeSession* session = FindSession(id);
  if (session != nullptr && session->refusal()) return *session->refusal();
  // What its worker has loaded may be older than what another replica's has saved.
  if (session != nullptr && session->live() && session->streams().LearnIncarnation(given_id) &&
      OpeningIn(id)) {
    session->link().Close("its client has been at another replica meanwhile");
    Settle(session->link().number());
  }
  if (session == nullptr || session->link().closing()) {
    const std::optional<std::string> opening = OpeningIn(id);
    if (!opening || (request.headers.contains(Lower(kNoTakeUpHeader)) && !is_new))
      return NoSuchSession();
    if (session != nullptr) return Waits{};  // Its last worker may still be saving.
    if (std::optional<Routed> lack = MakeRoom(incoming.arrived_at)) return *std::move(lack);
    session = &AddSession(id);
    session->TakeUp(*opening);
    session->streams().LearnIncarnation(given_id);
  }
  const SessionNumber number = session->link().number();
  if (is_new) session->OnFoundNew();
  if (!session->live()) {
    Settle(number);
    return Waits{};
  }
  out_.Assign(exchange, number);
  incoming.body ? session->OnPost(exchange, *std::move(incoming.body))
                : session->streams().OnGet(exchange, last_event_id);
  Settle(number, /*was_used=*/true);
  return Taken{};
}

// Many clients leave without ending their sessions.
std::optional<Hub::Routed> Hub::MakeRoom(Instant arrived_at) {
  if (phase_ >= Phase::kFinishingCalls)
    return Denial{503, kBadTransport, "This replica is shutting down", {}, {{"Retry-After", "1"}}};
  if (sessions() < plan_.max_sessions) return std::nullopt;
  size_t leaving = 0;
  SessionLink* idlest = nullptr;
  for (SessionLink* link : Links()) {
    leaving += link->closing() ? 1 : 0;
    const HandshakeSession* own = FindSession(link->number());
    const bool in_use = own == nullptr
                            ? shared_.in_use()
                            : own->in_use() || (!own->has_been_asked() &&
                                                out_.now() < link->used_at() + kLongestWaitForRoom);
    if (!link->closing() && !in_use && (idlest == nullptr || link->used_at() < idlest->used_at()))
      idlest = link;
  }
  if (idlest == nullptr && out_.now() < arrived_at + kLongestWaitForRoom) {
    KeepEarliest(next_look_for_room_, Deadline(arrived_at + kLongestWaitForRoom));
    return Waits{};
  }
  if (leaving == 0 && idlest == nullptr)
    return Denial{503,
                  kBadTransport,
                  Cat("The limit of ", Count(plan_.max_sessions, "session"),
                      " is reached (--max-sessions), and each has a request or a stream open"),
                  {},
                  {{"Retry-After", "1"}}};
  if (leaving <= wanting_room_++ && idlest != nullptr) {
    idlest->Close("it had lain unused the longest, and its place was needed (--max-sessions)");
    Settle(idlest->number());
  }
  return Waits{};
}

HandshakeSession& Hub::AddSession(std::string id) {
  const SessionNumber number = Increment(last_session_);
  by_id_[id] = number;
  return sessions_
      .emplace(number,
               Entry{HandshakeSession(plan_, out_, number, std::move(id), ids_.NewIncarnation())})
      .first->second.session;
}

HandshakeSession* Hub::FindSession(SessionNumber number) {
  const auto found = sessions_.find(number);
  return found == sessions_.end() ? nullptr : &found->second.session;
}

HandshakeSession* Hub::FindSession(const std::string& id) {
  const auto found = by_id_.find(id);
  return found == by_id_.end() ? nullptr : FindSession(found->second);
}

bool Hub::IsShared(SessionNumber number) const {
  return shared_.link() != nullptr && shared_.link()->number() == number;
}

std::vector<SessionLink*> Hub::Links() {
  std::vector<SessionLink*> links;
  if (shared_.link() != nullptr) links.push_back(shared_.link());
  for (auto& [number, entry] : sessions_) links.push_back(&entry.session.link());
  return links;
}

std::optional<std::string> Hub::OpeningIn(const std::string& id) {
  return revoked_.contains(std::hash<std::string>()(id)) ? std::nullopt : ids_.OpeningIn(id);
}

void Hub::Revoke(const std::string& id) {
  if (!OpeningIn(id)) return;
  revoked_.insert(revocations_.emplace_back(std::hash<std::string>()(id)));
  if (revocations_.size() <= kMostRevoked) return;
  revoked_.erase(revocations_.front());
  revocations_.pop_front();
}

void Hub::OnStep(SessionNumber session, const std::vector<understudy::Action>& actions) {
  HandshakeSession* const own = FindSession(session);
  const bool was_in_use = own != nullptr ? own->in_use() : shared_.in_use();
  const auto is_settled = [&] {
    return own != nullptr ? own->live() && !own->link().closing() : shared_.serving();
  };
  const bool was_settled = is_settled();
  if (own == nullptr) shared_.OnStep(actions);
  for (const understudy::Action& action : actions) {
    if (const auto* send = std::get_if<action::SendToClient>(&action))
      own != nullptr ? own->OnLine(send->line) : shared_.OnLine(send->line);
  }
  if (!was_settled && is_settled()) failed_at_.reset();
  Settle(session, /*was_used=*/was_in_use && was_settled);
  if (!actions.empty() && Is<action::Exit>(actions.back())) {
    OnExit(session);
  } else if (!was_settled) {
    DispatchWaiting();
  }
}

void Hub::OnTools(SessionNumber session, const SharedCatalog& tools) {
  if (IsShared(session)) shared_.OnTools(tools);
  if (HandshakeSession* own = FindSession(session)) own->OnTools(tools);
  Settle(session);
  DispatchWaiting();
}

void Hub::OnLetter(const Letter& letter) {
  Match(
      letter.content, [&](const understudy::Action& action) { OnStep(letter.to, {action}); },
      [&](const SharedCatalog& tools) { OnTools(letter.to, tools); },
      [&](News news) { shared_.OnNews(news); });
}

void Hub::OnLog(SessionNumber session, const action::Log& log) {
  if (log.occurrence == Occurrence::kGaveUp || log.occurrence == Occurrence::kFatal)
    failed_at_ = out_.now();
  if (log.occurrence != Occurrence::kClosing && log.occurrence != Occurrence::kFatal) return;
  if (HandshakeSession* own = FindSession(session)) {
    own->link().OnClosing();
    Settle(session);
  }
}

void Hub::OnOutcome(SessionNumber session, const action::RolloverOutcome& outcome) {
  const bool is_ending = std::ranges::any_of(Supervised(), [&](const SessionLink* link) {
    return link->number() == session && link->closing();
  });
  if (auto joint = rollovers_.OnOutcome(session, is_ending, outcome)) out_.Add(*std::move(joint));
}

// Those who wait for it hear of its refusal before it goes, or they would start it again.
void Hub::OnExit(SessionNumber session) {
  if (IsShared(session)) {
    shared_.OnEnded();
    shared_.OnGone();
  } else {
    HandshakeSession& own = *FindSession(session);
    own.OnEnded();
    if (own.refusal()) DispatchWaiting();
    if (own.refusal() && own.refusal()->status == 404) Revoke(own.id());
    Settle(session);
    retained_ -= sessions_.at(session).bytes;
    by_id_.erase(own.id());
    sessions_.erase(session);
  }
  DispatchWaiting();
}

void Hub::Refuse(int status, std::string_view why) {
  if (std::optional<std::string> line = refusals_.Add(status, why, out_.now()))
    out_.Add(Log{*std::move(line)});
}

void Hub::Settle(SessionNumber number, bool was_used) {
  if (was_used && IsShared(number)) shared_.link()->OnUsed();
  const auto found = sessions_.find(number);
  if (found == sessions_.end()) return;
  Entry& entry = found->second;
  if (was_used && entry.session.live()) entry.session.link().OnUsed();
  if (const Deadline deadline = entry.session.deadline(); deadline != entry.deadline) {
    if (entry.deadline) deadlines_.erase({*entry.deadline, number});
    if (deadline) deadlines_.emplace(*deadline, number);
    entry.deadline = deadline;
  }
  retained_ -= entry.bytes;
  retained_ += entry.bytes = entry.session.streams().bytes();
  TrimKeptEvents();
}

// What is kept for resuming must leave room for new requests. The longest unused give way first.
void Hub::TrimKeptEvents() {
  const ByteCount most{plan_.settings.max_retained.value / 4};
  if (retained_ <= most) return;
  std::vector<Entry*> entries;
  entries.reserve(sessions_.size());
  for (auto& [number, entry] : sessions_) entries.push_back(&entry);
  std::ranges::stable_sort(entries, {},
                           [](const Entry* each) { return each->session.link().used_at(); });
  for (Entry* entry : entries) {
    retained_ -= entry->bytes;
    entry->session.streams().KeepAtMost(most - std::min(most, retained_));
    retained_ += entry->bytes = entry->session.streams().bytes();
  }
}

void Hub::AdvanceDrain() {
  if (draining() || windows() > 0) {
    quits_at_.reset();
  } else if (plan_.is_detached && !quits_at_) {
    quits_at_ = After(out_.now(), plan_.session_timeout);
  } else if (IsDue(quits_at_, out_.now())) {
    phase_ = Phase::kUnready;
    phase_ends_ = std::exchange(quits_at_, std::nullopt);
  }
  if (phase_ == Phase::kUnready && IsDue(phase_ends_, out_.now())) {
    phase_ = Phase::kFinishingCalls;
    phase_ends_ = out_.now() + plan_.settings.stop_grace;
    out_.Add(StopListening{});
  }
  const auto has_calls = [](const auto& entry) {
    return entry.second.session.streams().has_calls();
  };
  if (phase_ == Phase::kFinishingCalls &&
      (IsDue(phase_ends_, out_.now()) ||
       (waiting_.empty() && !shared_.has_calls() && !sharing_.has_calls() &&
        std::ranges::none_of(sessions_, has_calls)))) {
    phase_ = Phase::kClosingSessions;
    phase_ends_.reset();
    sharing_.Drain();
    for (SessionLink* link : Links()) {
      link->Close("understudy is shutting down");
      Settle(link->number());
    }
  }
  if (phase_ == Phase::kClosingSessions && sessions() == 0 && sharing_.empty()) {
    phase_ = Phase::kFinished;
    out_.Add(Finish{out_.now() + plan_.settings.stop_grace});
  }
}

Actions Hub::EndTurn() {
  Actions for_shell;
  for (bool is_busy = true; is_busy;) {
    for (const Letter& letter : sharing_.TakeMail()) OnLetter(letter);
    AdvanceDrain();
    Actions actions = out_.Take();
    is_busy = !actions.empty() || sharing_.has_mail();
    for (Action& action : actions) {
      if (plan_.settings.share && sharing_.Intercept(action)) continue;
      if (const auto* start = std::get_if<StartSession>(&action)) turns_.OnStarted(start->session);
      for_shell.push_back(std::move(action));
    }
  }
  return for_shell;
}

}  // namespace understudy::hub
