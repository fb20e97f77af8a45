#include "shells/testing/e2e/session.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <termios.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <stdexcept>
#include <utility>

#include "shells/testing/e2e/messages.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {
namespace {

// Reading end first.
std::array<int, 2> MakePipe() {
  std::array<int, 2> ends = {};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw std::runtime_error("cannot make a pipe");
  return ends;
}

// Our end first.
std::array<int, 2> MakeTwoWayChannel(Transport transport) {
  std::array<int, 2> ends = {-1, -1};
  if (transport == Transport::kSocket) {
    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  } else if (ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC); unlockpt(ends[0]) == 0) {
    ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY | O_CLOEXEC);
    termios mode = {};
    tcgetattr(ends[1], &mode);
    mode.c_lflag &= ~tcflag_t{ECHO};
    mode.c_oflag &= ~tcflag_t{OPOST};
    tcsetattr(ends[1], TCSANOW, &mode);
  }
  if (ends[1] < 0) throw std::runtime_error("cannot make a socket pair or terminal");
  return ends;
}

int Duplicate(int descriptor) { return fcntl(descriptor, F_DUPFD_CLOEXEC, 0); }

void Close(int& descriptor) {
  if (descriptor >= 0) close(std::exchange(descriptor, -1));
}

}  // namespace

Session::Session(const Command& command, Streams streams) : transport_(streams.transport) {
  signal(SIGPIPE, SIG_IGN);
  std::array<int, 2> input = {};
  std::array<int, 2> output = {};
  if (transport_ == Transport::kPipes) {
    input = MakePipe();
    output = MakePipe();
  } else {
    output = MakeTwoWayChannel(transport_);
    input = {Duplicate(output[1]), Duplicate(output[0])};
  }
  const std::array<int, 2> errors =
      streams.read_stderr ? std::array{-1, OpenCapture(captures_.Path("stderr"))} : MakePipe();
  input_ = input[1];
  output_ = output[0];
  unread_stderr_ = errors[0];
  fcntl(input_, F_SETFL, O_NONBLOCK);
  fcntl(output_, F_SETFL, O_NONBLOCK);
  process_ = std::make_unique<Process>(command, input[0], output[1], errors[1]);
}

Session::~Session() {
  Close(input_);
  Close(output_);
  Close(unread_stderr_);
}

std::string Session::Initialize() {
  const std::string id = std::to_string(next_id_++);
  Send(InitializeRequest(id));
  std::string response = Await(id);
  Send(Notification("notifications/initialized"));
  return response;
}

Words Session::ListTools() {
  Words tools;
  for (std::string params = "{}"; !params.empty();) {
    const std::string page = Ask("tools/list", params);
    tools = tools + Elements(JsonAt(page, "result.tools"));
    const std::string cursor = JsonAt(page, "result.nextCursor");
    params = cursor.empty() ? "" : R"({"cursor":)" + cursor + "}";
  }
  return tools;
}

std::string Session::Ask(const std::string& method, const std::string& params) {
  return Await(Begin(method, params));
}

std::string Session::Call(const std::string& tool, const std::string& tag, const Words& script) {
  return Await(BeginCall(tool, tag, script));
}

std::string Session::Begin(const std::string& method, const std::string& params) {
  std::string id = std::to_string(next_id_++);
  Send(Request(id, method, params));
  return id;
}

std::string Session::BeginCall(const std::string& tool, const std::string& tag,
                               const Words& script) {
  return Begin("tools/call", ToolParams(tool, tag, script));
}

void Session::SendBytes(const std::string& bytes) {
  std::string_view rest = bytes;
  const auto sent = [&] {
    const ssize_t count = write(input_, rest.data(), rest.size());
    if (count < 0 && errno != EAGAIN) throw std::runtime_error("the program closed its input");
    if (count > 0) rest.remove_prefix(static_cast<size_t>(count));
    return rest.empty();
  };
  test::WaitUntil("the program takes its input", sent, [this] { Pump(/*until_writable=*/true); });
}

void Session::AwaitInputRead() {
  Send("barrier");
  Await("null");
}

void Session::CloseInput() {
  if (input_ < 0) return;
  if (transport_ == Transport::kSocket) shutdown(input_, SHUT_WR);
  if (transport_ == Transport::kTerminal) SendBytes("\x04");
  Close(input_);
}

void Session::CloseOutput() { Close(output_); }

std::string Session::Await(const std::string& id) {
  WaitUntil("request " + id + " is answered", [&] {
    if (responses_.contains(id)) return true;
    if (output_ < 0) throw std::runtime_error("the output ended with no answer to request " + id);
    return false;
  });
  return responses_.extract(responses_.lower_bound(id)).mapped();
}

std::string Session::AwaitMessage(const std::string& method) {
  WaitUntil(method + " arrives", [&] { return !Messages(method).empty(); });
  return Messages(method).front();
}

void Session::AwaitStderr(const std::string& text) {
  WaitUntil("stderr says " + text, [&] { return Stderr().find(text) != std::string::npos; });
}

void Session::WaitUntil(const std::string& what, const std::function<bool()>& condition) {
  test::WaitUntil(what, condition, [this] { Pump(/*until_writable=*/false); });
}

int Session::AwaitExit() {
  WaitUntil("the program exits", [this] { return process_->Status().has_value(); });
  WaitUntil("the output ends", [this] { return paused_ || output_ < 0; });
  return process_->Wait();
}

Words Session::Messages(const std::string& method) const {
  Words messages;
  for (const std::string& line : lines_) {
    if (TextAt(line, "method") == method) messages.push_back(line);
  }
  return messages;
}

Words Session::UnclaimedResponses() const {
  Words responses;
  for (const auto& [id, response] : responses_) responses.push_back(response);
  return responses;
}

void Session::Pump(bool until_writable) {
  std::array<pollfd, 2> streams = {
      {{paused_ ? -1 : output_, POLLIN, 0}, {until_writable ? input_ : -1, POLLOUT, 0}}};
  if (poll(streams.data(), streams.size(), 2) <= 0 || streams[0].revents == 0) return;
  std::string chunk(size_t{64} << 10, '\0');
  const ssize_t count = read(output_, chunk.data(), chunk.size());
  if (count < 0 && errno == EAGAIN) return;
  if (count <= 0) return Close(output_);
  for (const char byte : std::string_view(chunk.data(), static_cast<size_t>(count))) {
    if (byte != '\n') {
      partial_line_ += byte;
      continue;
    }
    const std::string& line = lines_.emplace_back(std::exchange(partial_line_, {}));
    // Whatever is no request or notification counts, so that stray output shows up as unclaimed.
    if (JsonAt(line, "method").empty()) responses_.emplace(JsonAt(line, "id"), line);
  }
}

}  // namespace understudy::test
