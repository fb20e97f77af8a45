#include "shells/serve/http_server.h"

#include <absl/strings/str_cat.h>
#include <llhttp.h>
#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "core/base/doubling.h"
#include "core/base/ids.h"
#include "core/base/text.h"
#include "core/base/words.h"
#include "shells/platform/line_writer.h"
#include "shells/platform/linux.h"
#include "shells/serve/request_parser.h"

namespace understudy {
namespace {

constexpr size_t kMostConnections = 4096;
// Past that, these few are still read, since one may be a balancer's probe.
constexpr size_t kMostCrowded = 64;
constexpr Duration kTimeForHead = 10s;
constexpr Duration kTimeForBody = 60s;
constexpr Duration kIdleTime = 75s;
constexpr Duration kLongestStall = 30s;
constexpr Duration kTimeUntilSlow = 250ms;
constexpr Duration kKeepAlive = 15s;
constexpr Doubling kLookIntervals{2ms, kKeepAlive};
// Closing at once would reset the connection, and the peer might never see why.
constexpr Duration kTimeToHangUp = 2s;
constexpr ByteCount kRoomBehindALine = Mebibytes(4);
constexpr std::string_view kVersion = "HTTP/1.1 ";

}  // namespace

absl::StatusOr<Listener> Listener::At(const std::string& address) {
  const size_t colon = address.rfind(':');
  std::string host = colon == std::string::npos ? "127.0.0.1" : address.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const std::string port = address.substr(colon + 1);
  uint16_t number = 0;
  const auto parsed = std::from_chars(port.data(), port.data() + port.size(), number);
  addrinfo wanted{};
  wanted.ai_socktype = SOCK_STREAM;
  wanted.ai_flags = AI_NUMERICHOST;
  addrinfo* found = nullptr;
  if (parsed.ec != std::errc() || *parsed.ptr != '\0' ||
      getaddrinfo(host == "localhost" ? "127.0.0.1" : host.c_str(), port.c_str(), &wanted,
                  &found) != 0)
    return absl::InvalidArgumentError(
        Cat("--listen: expected an address such as 127.0.0.1:8080 or [::]:8080, but got '",
            Abridge(address, 60), "'"));
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(found, freeaddrinfo);
  Descriptor socket = MakeStreamSocket(found->ai_family);
  const int on = 1;
  setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  setsockopt(socket.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
  std::array<char, NI_MAXSERV> bound{};
  if (bind(socket.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      listen(socket.get(), SOMAXCONN) != 0 ||
      getsockname(socket.get(), found->ai_addr, &found->ai_addrlen) != 0 ||
      getnameinfo(found->ai_addr, found->ai_addrlen, nullptr, 0, bound.data(), bound.size(),
                  NI_NUMERICSERV) != 0)
    return absl::UnavailableError(
        Cat("cannot listen at ", address, ": ", ErrorText(), "; give --listen another address"));
  return Listener{std::move(socket),
                  Cat(found->ai_family == AF_INET6 ? "[" + host + "]" : host, ":", bound.data())};
}

// Callbacks only note what has happened. The work is done in Advance(), after which it may be
// destroyed.
class HttpServer::Connection {
 public:
  Connection(HttpServer& server, Descriptor socket, bool is_crowded)
      : server_(server),
        is_crowded_(is_crowded),
        socket_(std::move(socket)),
        parser_(server.max_body_),
        ready_(server.loop_, socket_.get(),
               [this] {
                 is_ready_ = true;
                 Stir();
               }),
        timer_(server.loop_,
               [this] {
                 is_due_ = true;
                 Stir();
               }),
        next_look_(server.loop_, [this] { Stir(); }) {
    Allow(kTimeForHead);
    Stir();
  }

  ~Connection() {
    server_.buffered_ -= counted_;
    server_.stirred_.erase(this);
    if (is_crowded_) std::erase(server_.crowded_, this);
  }

  void Stir() { server_.stirred_.insert(this); }
  // At its next Advance().
  void Drop() {
    is_dropped_ = true;
    writer_ = LineWriter();
    Recount();
    Stir();
  }
  ByteCount unread_output() const { return is_blocked_ ? writer_.unwritten() : ByteCount{}; }
  bool has_output() const { return writer_.unwritten().value > 0; }

  void Respond(const HttpResponse& response) {
    if (phase_ == Phase::kStreaming) return;
    headers_.insert(headers_.end(), response.headers.begin(), response.headers.end());
    const size_t size = response.body.size();
    if (size > 0) headers_.push_back({"Content-Type", std::string(response.type)});
    WriteHead(response.status, response.status == 204
                                   ? ""
                                   : Cat("Content-Length: ", size > 0 ? size + 1 : 0, "\r\n"));
    if (size > 0 && !is_head_request_) writer_.AddLine(response.body);
    EndExchange();
  }

  void SendEvent(std::string_view id, const SharedText& line, const std::vector<Header>& headers) {
    headers_.insert(headers_.end(), headers.begin(), headers.end());
    BeginStream();
    WriteChunk(id.empty() ? (line.size() > 0 ? "data: " : ":") : Cat("id: ", id, "\ndata: "), line);
  }

  void EndStream() {
    BeginStream();
    if (is_chunked_) writer_.AddText("0\r\n\r\n");
    EndExchange();
  }

  // Returns false if it is over.
  bool Advance() {
    if (is_dropped_) return HangUp();
    if (std::exchange(is_ready_, false) && !is_blocked_ && !input_ended_ && !Read())
      return HangUp();
    if (std::exchange(is_due_, false) && !OnDue()) return HangUp();
    while (IsReceiving() && !has_output() && Parse()) {
    }
    if (!Write() || (input_ended_ && !AwaitsAnswer())) return HangUp();
    Recount();
    if (!has_output() && phase_ == Phase::kIdle && server_.draining_ && input_.empty())
      return false;
    if (!has_output() && phase_ == Phase::kClosing) shutdown(socket_.get(), SHUT_WR);
    // A peer that sends ahead is not read, but its end is still seen.
    using For = Readiness::For;
    const bool is_full = !IsReceiving() && input_.size() > RequestParser::kLargestHead;
    const For input = input_ended_ ? For::kNothing : (is_full ? For::kHangUp : For::kReading);
    ready_.Wait(is_blocked_ ? For::kWriting : input);
    return true;
  }

 private:
  enum class Phase { kHead, kBody, kAnswering, kStreaming, kIdle, kClosing };

  bool IsReceiving() const {
    return phase_ == Phase::kHead || phase_ == Phase::kBody || phase_ == Phase::kIdle;
  }
  void Allow(Duration time) {
    allowance_ = time;
    if (!is_blocked_) timer_.Set(server_.loop_.Now() + time);
  }

  bool Read() {
    if (!IsReceiving() && input_.size() > RequestParser::kLargestHead) return false;
    std::array<char, 65536> chunk;
    const ssize_t count = read(socket_.get(), chunk.data(), chunk.size());
    if (count > 0 && phase_ != Phase::kClosing) input_.append(chunk.data(), count);
    if (count == 0) OnInputEnded();
    return count >= 0 || errno == EAGAIN || errno == EINTR;
  }

  // A peer that has ended only its side looks like one that has gone, until it is sent something:
  // only the second answers with a reset. Every response begins alike, so that is what it gets.
  void OnInputEnded() {
    input_ended_ = true;
    if (phase_ == Phase::kStreaming) WriteChunk(":", {});
    if (phase_ == Phase::kAnswering)
      writer_.AddText(std::string(std::exchange(unsent_version_, {})));
  }

  // Once its input has ended.
  bool AwaitsAnswer() {
    pollfd state{socket_.get(), 0, 0};
    if (poll(&state, 1, 0) != 0) return false;
    look_interval_ = kLookIntervals.After(look_interval_);
    next_look_.Set(server_.loop_.Now() + look_interval_);
    return exchange_ || has_output() || (phase_ == Phase::kIdle && !input_.empty());
  }

  void Recount() {
    server_.buffered_ -= counted_;
    counted_ = ByteCount{parser_.request().body.size()} + taken_body_ + writer_.unwritten();
    server_.buffered_ += counted_;
  }

  bool Write() {
    const ByteCount before = writer_.unwritten();
    if (before.value == 0) return true;
    const LineWriter::Result result = writer_.Flush(socket_.get());
    const bool was_blocked = std::exchange(is_blocked_, result == LineWriter::Result::kBlocked);
    if (is_blocked_ && (!was_blocked || writer_.unwritten() < before)) AllowStall();
    if (was_blocked && !is_blocked_) Allow(allowance_);
    if (!has_output() && IsReceiving() && !input_.empty()) Stir();
    return result != LineWriter::Result::kBroken &&
           writer_.unwritten() <= server_.max_body_ + kRoomBehindALine;
  }

  void AllowStall() {
    unsent_in_kernel_ = BytesUnsentIn(socket_.get());
    timer_.Set(server_.loop_.Now() + kLongestStall);
  }

  bool OnDue() {
    // The kernel takes more only once a third of its buffer is free, which may be megabytes.
    if (is_blocked_ && BytesUnsentIn(socket_.get()) < unsent_in_kernel_) {
      AllowStall();
      return true;
    }
    if (is_blocked_ || (phase_ != Phase::kAnswering && phase_ != Phase::kStreaming)) return false;
    const bool again = allowance_ == kKeepAlive;
    Allow(kKeepAlive);
    if (phase_ == Phase::kStreaming) {
      WriteChunk(":", {});
    } else {
      server_.handler_.OnSlow(exchange_.value(), again);
    }
    return true;
  }

  // Returns whether there may be more to parse.
  bool Parse() {
    if (phase_ == Phase::kIdle && !input_.empty()) {
      phase_ = Phase::kHead;
      Allow(kTimeForHead);
    }
    const RequestParser::Stage stage = parser_.Feed(input_);
    Recount();
    if (stage == RequestParser::Stage::kHeadRead) return Admit();
    if (stage == RequestParser::Stage::kFailed)
      return Refuse(parser_.failure_status(),
                    parser_.failure_status() == 413
                        ? "The body is larger than --max-frame"
                        : "The request is malformed, or its headers are too large");
    // A small request still gets in, since it may be the cancellation that makes room.
    if (server_.IsOverfull() && counted_.value > RequestParser::kLargestHead)
      return Refuse(503, "Too much is held for other requests (--max-retained)");
    if (stage != RequestParser::Stage::kWhole) return false;
    ServedRequest request = parser_.Take();
    taken_body_ = {request.body.size()};
    keeps_alive_ = request.keeps_alive;
    is_chunked_ = request.is_chunkable;
    phase_ = Phase::kAnswering;
    Allow(kTimeUntilSlow);
    exchange_ = Increment(server_.last_exchange_);
    server_.exchanges_.emplace(*exchange_, this);
    server_.handler_.OnRequest(*exchange_, std::move(request));
    return true;
  }

  bool Admit() {
    const ServedRequest& head = parser_.request();
    is_head_request_ = head.method == "HEAD";
    Handler::Admission admission = server_.handler_.Admit(head, is_crowded_);
    headers_ = std::move(admission.headers);
    if (admission.answer) return AnswerAndClose(*admission.answer);
    if (head.is_chunkable && Lower(head.HeaderValue("expect")) == "100-continue" && input_.empty())
      writer_.AddText("HTTP/1.1 100 Continue\r\n\r\n");
    phase_ = Phase::kBody;
    Allow(kTimeForBody);
    Stir();
    return true;
  }

  bool Refuse(int status, std::string_view why) {
    server_.handler_.OnRefused(status, why);
    return AnswerAndClose({status, SharedText(std::string(why)), {}, "text/plain"});
  }

  bool AnswerAndClose(const HttpResponse& response) {
    parser_.Take();
    keeps_alive_ = false;
    input_.clear();
    Respond(response);
    return false;
  }

  void WriteHead(int status, std::string_view framing) {
    keeps_alive_ = keeps_alive_ && !server_.draining_;
    std::string head = Cat(std::exchange(unsent_version_, kVersion), status, " ",
                           llhttp_status_name(static_cast<llhttp_status_t>(status)), "\r\n",
                           framing, keeps_alive_ ? "" : "Connection: close\r\n");
    for (const Header& header : std::exchange(headers_, {}))
      head += Cat(header.name, ": ", header.value, "\r\n");
    writer_.AddText(head + "\r\n");
  }

  void BeginStream() {
    if (std::exchange(phase_, Phase::kStreaming) == Phase::kStreaming) return;
    WriteHead(200, Cat("Content-Type: text/event-stream\r\nCache-Control: "
                       "no-cache\r\nX-Accel-Buffering: no\r\n",
                       is_chunked_ ? "Transfer-Encoding: chunked\r\n" : ""));
    Allow(kKeepAlive);
  }

  // `start` and `line` make one line, and a blank one follows.
  void WriteChunk(std::string_view start, SharedText line) {
    // JSON may have a carriage return for a space, but here it would end the line.
    if (line.view().find('\r') != std::string_view::npos) {
      std::string plain(line.view());
      std::ranges::replace(plain, '\r', ' ');
      line = SharedText(std::move(plain));
    }
    if (is_chunked_)
      writer_.AddText(absl::StrCat(absl::Hex(start.size() + line.size() + 2), "\r\n"));
    writer_.AddText(start);
    writer_.AddLine(line);
    writer_.AddText(is_chunked_ ? "\n\r\n" : "\n");
  }

  void EndExchange() {
    taken_body_ = {};
    if (exchange_) server_.exchanges_.erase(*std::exchange(exchange_, std::nullopt));
    phase_ = keeps_alive_ ? Phase::kIdle : Phase::kClosing;
    Allow(keeps_alive_ ? kIdleTime : kTimeToHangUp);
  }

  bool HangUp() {
    if (exchange_ && server_.exchanges_.erase(*exchange_) > 0)
      server_.handler_.OnHangUp(*exchange_);
    return false;
  }

  HttpServer& server_;
  const bool is_crowded_;
  Descriptor socket_;
  RequestParser parser_;
  LineWriter writer_;
  std::string input_;
  std::vector<Header> headers_;
  Phase phase_ = Phase::kHead;
  std::optional<ExchangeId> exchange_;
  std::string_view unsent_version_ = kVersion;
  Duration look_interval_{};
  ByteCount taken_body_;
  ByteCount unsent_in_kernel_;
  Duration allowance_{};
  ByteCount counted_;
  bool keeps_alive_ = false;
  bool is_chunked_ = false;
  bool is_head_request_ = false;
  bool is_ready_ = true;
  bool is_due_ = false;
  bool is_blocked_ = false;
  bool is_dropped_ = false;
  bool input_ended_ = false;
  Readiness ready_;
  Timer timer_;
  Timer next_look_;  // For a reset, once the peer has ended its side.
};

HttpServer::HttpServer(Loop& loop, Descriptor listener, ByteCount max_body, ByteCount max_buffered,
                       Handler& handler)
    : loop_(loop),
      listener_(std::move(listener)),
      max_body_(max_body),
      max_buffered_(max_buffered),
      handler_(handler),
      accept_again_(loop, [this] {
        if (acceptable_) acceptable_->Wait(Readiness::For::kReading);
      }) {
  acceptable_.emplace(loop, listener_.get(), [this] { Accept(); }).Wait(Readiness::For::kReading);
}

HttpServer::~HttpServer() { connections_.clear(); }

void HttpServer::Accept() {
  // Half of our descriptors are left to the workers, and to the probes that come at the limit.
  const size_t most = std::min(kMostConnections, static_cast<size_t>(sysconf(_SC_OPEN_MAX)) / 2);
  while (Descriptor socket = AcceptFrom(listener_.get())) {
    const bool is_crowded = connections_.size() - crowded_.size() >= most;
    if (is_crowded && crowded_.size() >= std::min(kMostCrowded, most / 8 + 1))
      connections_.erase(crowded_.front());
    auto connection = std::make_unique<Connection>(*this, std::move(socket), is_crowded);
    if (is_crowded) crowded_.push_back(connection.get());
    connections_[connection.get()].swap(connection);
  }
  // With no descriptor to spare, the listener would stay ready.
  if (errno != EMFILE && errno != ENFILE) return;
  acceptable_->Wait(Readiness::For::kNothing);
  accept_again_.Set(loop_.Now() + 100ms);
}

HttpServer::Connection* HttpServer::Find(ExchangeId exchange) {
  const auto found = exchanges_.find(exchange);
  if (found == exchanges_.end()) return nullptr;
  found->second->Stir();
  return found->second;
}

void HttpServer::Respond(ExchangeId exchange, const HttpResponse& response) {
  if (Connection* connection = Find(exchange)) connection->Respond(response);
}

void HttpServer::SendEvent(ExchangeId exchange, std::string_view id, const SharedText& line,
                           const std::vector<Header>& headers) {
  if (Connection* connection = Find(exchange)) connection->SendEvent(id, line, headers);
}

void HttpServer::EndStream(ExchangeId exchange) {
  if (Connection* connection = Find(exchange)) connection->EndStream();
}

// Unless it is the only one, which has its own limit.
void HttpServer::DropSlowestReader() {
  Connection* slowest = nullptr;
  size_t readers = 0;
  for (const auto& [key, connection] : connections_) {
    if (connection->unread_output().value == 0) continue;
    ++readers;
    if (slowest == nullptr || connection->unread_output() > slowest->unread_output())
      slowest = connection.get();
  }
  if (readers < 2) return;
  handler_.OnRefused(503,
                     "Too many answers are unread, so a connection was closed (--max-retained)");
  slowest->Drop();
}

void HttpServer::Drain() {
  if (std::exchange(draining_, true)) return;
  Accept();  // Those that the kernel has taken for us would be reset.
  acceptable_.reset();
  listener_ = {};
  for (const auto& [key, connection] : connections_) connection->Stir();
}

bool HttpServer::Flush() {
  const bool any = !stirred_.empty();
  while (!stirred_.empty()) {
    Connection* const connection = stirred_.extract(stirred_.begin()).value();
    if (!connection->Advance()) connections_.erase(connection);
    if (stirred_.empty() && IsOverfull()) DropSlowestReader();
  }
  return any;
}

bool HttpServer::has_output() const {
  return std::ranges::any_of(connections_,
                             [](const auto& entry) { return entry.second->has_output(); });
}

}  // namespace understudy
