#include "shells/share/window_server.h"

#include <fcntl.h>
#include <sys/socket.h>

#include "shells/platform/linux.h"

namespace understudy {
namespace {

constexpr ByteCount kRoomBehindAFrame = Mebibytes(4);
constexpr Duration kBetweenLooksAtTheSocket = 5s;

}  // namespace

WindowServer::Window::Window(WindowServer& server, ExchangeId id, Descriptor accepted)
    : socket(std::move(accepted)),
      socket_for_writing(fcntl(socket.get(), F_DUPFD_CLOEXEC, 0)),
      readable(server.loop_, socket.get(), [&server, id] { server.Read(id); }),
      writable(server.loop_, socket_for_writing.get(), [this] { is_full = false; }),
      reader(Decoder::Source::kClient, server.max_frame_) {
  readable.Wait(Readiness::For::kReading);
}

WindowServer::WindowServer(Loop& loop, ListeningSocket listener, ByteCount max_frame,
                           Handler handler)
    : loop_(loop), max_frame_(max_frame), handler_(std::move(handler)), next_look_(loop, [this] {
        // A cleaner of /tmp may have removed it.
        absl::StatusOr<ListeningSocket> again = listener_->IsReachable()
                                                    ? absl::AlreadyExistsError("")
                                                    : ListeningSocket::At(listener_->path());
        if (again.ok()) Listen(*std::move(again));
        acceptable_->Wait(Readiness::For::kReading);
        next_look_.Set(loop_.Now() + kBetweenLooksAtTheSocket);
      }) {
  Listen(std::move(listener));
  next_look_.Set(loop_.Now() + kBetweenLooksAtTheSocket);
}

void WindowServer::Listen(ListeningSocket listener) {
  acceptable_.reset();
  acceptable_
      .emplace(loop_, listener_.emplace(std::move(listener)).descriptor(), [this] { Accept(); })
      .Wait(Readiness::For::kReading);
}

void WindowServer::StopListening() {
  next_look_.Set(std::nullopt);
  if (acceptable_) acceptable_->Wait(Readiness::For::kNothing);
  stops_listening_ = true;
}

void WindowServer::StopReading() {
  for (auto& [id, window] : windows_) {
    shutdown(window.socket.get(), SHUT_RD);
    window.readable.Wait(Readiness::For::kNothing);
    for (ReadResult result = window.reader.Read(window.socket.get());
         result == ReadResult::kSome || result == ReadResult::kFull;
         result = window.reader.Read(window.socket.get())) {
      while (std::optional<RawLine> raw = window.reader.Next())
        handler_.on_line(id, window.reader.Decode(*std::move(raw)));
    }
  }
}

void WindowServer::Accept() {
  Descriptor socket = AcceptFrom(listener_->descriptor());
  // With no descriptor to spare, the listener would stay ready.
  if (!socket)
    return errno == EMFILE || errno == ENFILE ? acceptable_->Wait(Readiness::For::kNothing)
                                              : void();
  const ExchangeId id = Increment(last_window_);
  windows_.try_emplace(id, *this, id, std::move(socket));
  handler_.on_opened(id);
}

void WindowServer::Read(ExchangeId id) {
  Window& window = windows_.at(id);
  window.has_gone = window.reader.Read(window.socket.get()) == ReadResult::kEnd;
  if (window.has_gone) stirred_.insert(id);
  while (std::optional<RawLine> raw = window.reader.Next())
    handler_.on_line(id, window.reader.Decode(*std::move(raw)));
}

void WindowServer::Send(ExchangeId window, const SharedText& line) {
  if (const auto found = windows_.find(window); found != windows_.end()) {
    found->second.writer.AddLine(line);
    stirred_.insert(window);
  }
}

void WindowServer::Close(ExchangeId window) {
  if (const auto found = windows_.find(window); found != windows_.end()) {
    found->second.is_closing = true;
    stirred_.insert(window);
  }
}

bool WindowServer::Flush() {
  if (stops_listening_) {
    acceptable_.reset();
    listener_.reset();
  }
  std::vector<ExchangeId> gone;
  for (const ExchangeId id : std::exchange(stirred_, {})) {
    Window& window = windows_.at(id);
    const LineWriter::Result result =
        window.is_full ? LineWriter::Result::kBlocked : window.writer.Flush(window.socket.get());
    window.is_full = result == LineWriter::Result::kBlocked;
    if (window.has_gone || result == LineWriter::Result::kBroken ||
        (window.is_closing && !window.is_full) ||
        window.writer.unwritten() > max_frame_ + kRoomBehindAFrame) {
      windows_.erase(id);
      gone.push_back(id);
      continue;
    }
    window.writable.Wait(window.is_full ? Readiness::For::kWriting : Readiness::For::kNothing);
    if (window.is_full) stirred_.insert(id);
  }
  for (const ExchangeId id : gone) handler_.on_closed(id);
  return !gone.empty();
}

}  // namespace understudy
