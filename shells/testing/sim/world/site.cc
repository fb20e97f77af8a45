#include "shells/testing/sim/world/site.h"

#include "core/base/text.h"
#include "core/base/variants.h"
#include "core/hand_over.h"
#include "core/wire/compose.h"
#include "proto/hand_over.pb.h"

namespace understudy::sim {
namespace {

using How = link::Ended::How;

bool HasHeader(const link::Request& request, std::string_view name) {
  return std::ranges::count(request.headers, name, &Header::name) > 0;
}

std::string ErrorSaying(std::string_view id, int code, std::string_view message) {
  return std::string(ComposeError(id, code, message).view());
}

}  // namespace

Site::Site(World& world, Witness& witness, WorkerId id, Generation generation)
    : world_(world), witness_(witness), id_(id), link_(id), server_(world, *this, id, generation) {
  world_.After(0s, [this] {
    is_spawned_ = true;
    world_.Emit(event::WorkerSpawned{id_});
    Drain();
  });
}

void Site::Perform(const Action& action) {
  if (const auto* send = std::get_if<action::SendToWorker>(&action))
    witness_.OnSent(id_, Reread(send->line));
  if (const auto* pause = std::get_if<action::PauseWorker>(&action)) is_paused_ = pause->paused;
  link_.Perform(action);
  world_.After(0s, [this] { Drain(); });
}

void Site::HandOver() {
  if (link_.gone()) return;
  while (!responses_.empty()) HangUp(responses_.begin()->first);
  link_ = link::Link(
      id_, std::get<link::Link::Remains>(TakeOverLink(understudy::HandOver(link_.remains()))));
  tick_at_.reset();
  world_.After(0s, [this] { Drain(); });
}

void Site::Drain() {
  if (!is_spawned_) return;
  for (link::Order& order : link_.TakeOrders()) {
    const ExchangeId id = order.exchange;
    std::erase_if(unread_, [&](const auto& news) { return news.first == id; });
    auto* request = std::get_if<link::Request>(&order.what);
    if (request == nullptr) {
      HangUp(id);
      continue;
    }
    const uint64_t attempt = responses_[id].attempt = ++attempts_;
    world_.After(world_.Latency(),
                 [this, id, attempt, sent = std::move(*request)] { Arrive(id, attempt, sent); });
  }
  // One thing a chore, so that the engine has its say in between.
  if (std::optional<Event::What> event = link_.TakeEvent()) {
    if (const auto* failed = std::get_if<event::RequestFailed>(&*event))
      ++world_.tally()[failed->fate == event::RequestFailed::Fate::kCut ? "request cut"
                                                                        : "request not started"];
    world_.Emit(*std::move(event));
    return world_.After(0s, [this] { Drain(); });
  }
  if (!unread_.empty() && (!is_paused_ || link_.is_leaving())) {
    link_.Receive({world_.now(), unread_.front().first, std::move(unread_.front().second)});
    unread_.pop_front();
    return Drain();
  }
  const Deadline due = link_.deadline();
  if (!due || std::exchange(tick_at_, due) == due) return;
  world_.After(std::max(*due - world_.now(), Duration()), [this] {
    if (!IsDue(link_.deadline(), world_.now())) return;
    tick_at_.reset();
    link_.Receive({world_.now(), {}, link::Tick{}});
    Drain();
  });
}

void Site::Tell(ExchangeId id, News news) {
  unread_.emplace_back(id, std::move(news));
  world_.After(0s, [this] { Drain(); });
}

void Site::Arrive(ExchangeId id, uint64_t attempt, const link::Request& request) {
  const auto found = responses_.find(id);
  if (found == responses_.end() || found->second.attempt != attempt) return;
  Response& response = found->second;
  const std::optional<Frame> message =
      request.method == "POST" ? std::optional(Reread(request.body)) : std::nullopt;
  if (message && (*message)->method == Method::kInitialize) has_forgotten_ = false;
  if (std::optional<News> refusal = Refusal(request, message)) {
    const auto* refused = std::get_if<link::Refused>(&*refusal);
    if (refused == nullptr || refused->status != 200) return Tell(id, *std::move(refusal));
    Tell(id, link::Opened{});
    Tell(id, link::Received{world_.Parse(refused->body)});
    return Tell(id, link::Ended{});
  }
  if (message && (*message)->kind == FrameKind::kRequest) {
    response.request = message;
  } else if (request.method != "GET") {
    Tell(id, link::Opened{});
    Tell(id, link::Ended{});
    if (message) Accept(id, *message);
    return;
  } else if (response.request) {
    ++world_.tally()["stream resumed"];
  } else if (!has_stream_) {
    return Tell(id, link::Refused{405});
  }
  response.is_connected = true;
  response.has_head = false;
  for (std::string& line : std::exchange(homeless_, {})) response.unsent.push_back(std::move(line));
  if (message) Accept(id, *message);
  if (!message || !response.unsent.empty()) Flush(id);
  if (world_.Strikes(Fault::kFailsRequest)) world_.After(world_.Latency(), [this, id] { Cut(id); });
}

std::optional<Site::News> Site::Refusal(const link::Request& request,
                                        const std::optional<Frame>& message) {
  Random& random = world_.random();
  const bool is_request = message && (*message)->kind == FrameKind::kRequest;
  if (is_request && world_.Strikes(Fault::kFailsRequest) && random.Percent(20)) world_.LockOut();
  if (is_request && world_.is_locked_out())
    return link::Refused{.status = 401, .has_challenge = true, .sign_in = "sign in"};
  if (HasHeader(request, kSessionHeader)) {
    if (world_.Strikes(Fault::kFailsRequest) && random.Percent(20)) Crash();
    if (has_forgotten_) {
      ++world_.tally()[Cat("forgotten under ", status_if_forgotten_)];
      return link::Refused{is_request || status_if_forgotten_ != 200 ? status_if_forgotten_ : 404,
                           ErrorSaying(is_request ? (*message)->id_text.text() : "null", -32000,
                                       status_if_forgotten_ == 400 ? "No valid session ID"
                                                                   : "That session is over")};
    }
  }
  if (!world_.Strikes(Fault::kFailsRequest)) return std::nullopt;
  // A link goes on with a server that has no use for `initialized`, and says so by a refusal.
  const bool may_refuse = !message || (*message)->method != Method::kInitialized;
  switch (random.Below(may_refuse ? 9 : 3)) {
    case 0:
      return link::Ended{How::kUnreachable, "could not be reached"};
    case 1:
      return link::Refused{429, {}, random.OneOf<Duration>({0s, 1s, 1h})};
    case 2:
      return link::Refused{random.OneOf({502, 503}), {}, random.OneOf<Duration>({0s, 1s, 1h})};
    case 3:
      return link::Refused{.status = 401, .has_challenge = true, .can_renew = random.Percent(70)};
    case 4:
      return link::Refused{.status = 307, .redirection = link::Redirection{}};
    case 5:
      return link::Refused{random.OneOf({402, 403, 408, 409})};
    case 6:
      return link::Refused{400, ErrorSaying("null", kHeaderMismatch, "other headers")};
    case 7:
      return link::Refused{is_request ? 200 : 302, "<html>"};
    default:
      return link::Ended{How::kImpossible, "has a bad certificate"};
  }
}

void Site::Accept(ExchangeId id, const Frame& message) {
  witness_.OnRead(id_, message);
  Later(0s, [this, id, message] {
    if (message->kind == FrameKind::kRequest) carrier_ = id;
    server_.Receive(message);
    carrier_.reset();
    if (world_.Strikes(Fault::kHang)) Freeze(world_.Stall());
    if (world_.Strikes(Fault::kCrash)) Crash();
  });
}

void Site::HangUp(ExchangeId id) {
  const auto closed = responses_.extract(id);
  if (!closed || !closed.mapped().request || closed.mapped().is_complete ||
      !world_.scenario().modern())
    return;
  const Frame cancellation =
      Reread(ComposeCancellation((*closed.mapped().request)->id_text.text(), "hung up"));
  Later(0s, [this, cancellation] { server_.Receive(cancellation); });
}

void Site::Flush(ExchangeId id) {
  Response& response = responses_.at(id);
  if (!response.is_connected) return;
  if (!std::exchange(response.has_head, true))
    Tell(id, link::Opened{/*is_stream=*/true, has_sessions_ ? "session" : ""});
  for (const std::string& line : std::exchange(response.unsent, {}))
    Tell(id, link::Received{world_.Receive(Decoder::Source::kWorker, line)});
  if (!response.is_complete) return;
  response.is_connected = false;
  Tell(id, link::Ended{});
}

void Site::Cut(ExchangeId id) {
  const auto found = responses_.find(id);
  if (found == responses_.end() || !std::exchange(found->second.is_connected, false)) return;
  if (!found->second.has_head && world_.random().Percent(50))
    return Tell(id, link::Refused{.status = world_.random().OneOf({500, 504, 408}), .took = 30s});
  link::Ended ended{How::kCut, "cut its answer short"};
  if (resumes_ && !std::exchange(found->second.has_head, true))
    Tell(id, link::Opened{/*is_stream=*/true, has_sessions_ ? "session" : ""});
  if (resumes_) ended.last_event_id = Cat(++events_);
  Tell(id, ended);
}

std::optional<ExchangeId> Site::ResponseTo(const RequestId& id) const {
  for (auto each = responses_.rbegin(); each != responses_.rend(); ++each) {
    const Response& response = each->second;
    if (response.request && (*response.request)->id == id && !response.is_complete)
      return each->first;
  }
  return std::nullopt;
}

void Site::Print(std::string line) {
  std::optional<ExchangeId> id = carrier_;
  const Line parsed = world_.Parse(line);
  const auto* frame = std::get_if<Frame>(&parsed.content);
  if (frame != nullptr && (*frame)->subscription) {
    id = ResponseTo(RequestId((*frame)->subscription));
    if (!id) return;
  }
  for (auto each = responses_.begin(); !id && each != responses_.end(); ++each) {
    if (each->second.is_connected) id = each->first;
  }
  if (!id) return homeless_.push_back(std::move(line));
  if (!responses_.contains(*id)) return;
  responses_.at(*id).unsent.push_back(std::move(line));
  Flush(*id);
}

void Site::Answering(const RequestId& id, const std::function<void()>& print) {
  const std::optional<ExchangeId> response = ResponseTo(id);
  if (!response) return;
  const std::optional<ExchangeId> outer = std::exchange(carrier_, response);
  print();
  carrier_ = outer;
  responses_.at(*response).is_complete = true;
  Flush(*response);
}

void Site::Crash() {
  ++crashes_;
  has_forgotten_ = true;
  for (auto& [id, response] : responses_) {
    Cut(id);
    response.is_complete = response.request.has_value();
  }
}

void Site::Later(Duration delay, std::function<void()> chore) {
  world_.After(delay, [this, crashes = crashes_, chore = std::move(chore)] {
    if (crashes != crashes_ || link_.gone()) return;
    if (frozen_until_ > world_.now()) return Later(frozen_until_ - world_.now(), chore);
    chore();
  });
}

void Site::Freeze(Duration time) { frozen_until_ = std::max(frozen_until_, world_.now() + time); }

}  // namespace understudy::sim
