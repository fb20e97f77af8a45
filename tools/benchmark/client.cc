#include "tools/benchmark/client.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "core/base/text.h"

namespace understudy::bench {
namespace {

constexpr size_t kSmallestRead = size_t{64} * 1024;
constexpr size_t kHead = 120;  // Enough of a line to tell what it is.
constexpr double kSecondsToExit = 3;

}  // namespace

double Median(std::vector<double> values) {
  const auto middle = values.begin() + static_cast<ptrdiff_t>(values.size() / 2);
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

std::string Fixed(double value, int decimals) {
  std::array<char, 64> text{};
  return {text.data(),
          std::to_chars(text.begin(), text.end(), value, std::chars_format::fixed, decimals).ptr};
}

Client::Client(const Words& command) : received_(2 * kSmallestRead) {
  std::array<int, 2> down{};
  std::array<int, 2> up{};
  if (pipe2(down.data(), O_CLOEXEC) != 0 || pipe2(up.data(), O_CLOEXEC) != 0)
    throw std::runtime_error("cannot make a pipe");
  const Stopwatch starting;
  pid_ = Spawn(command, down[0], up[1]);
  close(down[0]);
  close(up[1]);
  input_ = down[1];
  output_ = up[0];
  Queue(
      "initialize",
      R"({"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}})");
  NextResponse();
  start_seconds_ = starting.seconds();
  queued_ += R"({"jsonrpc":"2.0","method":"notifications/initialized"})"
             "\n";
  Queue("tools/list", "{}");
  NextResponse();
  listed_seconds_ = starting.seconds();
}

Client::~Client() {
  close(input_);
  close(output_);
  for (const Stopwatch waiting; waitpid(pid_, nullptr, WNOHANG) == 0;) {
    if (waiting.seconds() > kSecondsToExit) kill(pid_, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

pid_t Client::Call(size_t size) {
  QueueCall(size);
  return AwaitAnswer(size);
}

double Client::RoundTripSeconds(int count, size_t size) {
  std::vector<double> times;
  for (int i = 0; i < count; ++i) {
    const Stopwatch call;
    Call(size);
    times.push_back(call.seconds());
  }
  return Median(std::move(times));
}

double Client::CallsPerSecond(int count, int in_flight) {
  const Stopwatch all;
  for (int sent = 0, answered = 0; answered < count; ++answered) {
    for (; sent < count && sent - answered < in_flight; ++sent) {
      QueueCall(0);
      Flush();  // Each in a write of its own, as clients do.
    }
    AwaitAnswer(0);
  }
  return count / all.seconds();
}

void Client::Park(int count) {
  for (int i = 0; i < count; ++i) Queue("tools/call", R"({"name":"park","arguments":{}})");
  Flush();
}

void Client::Queue(std::string_view method, std::string_view params) {
  queued_.append(R"({"jsonrpc":"2.0","id":)")
      .append(std::to_string(next_id_++))
      .append(R"(,"method":")")
      .append(method)
      .append(R"(","params":)")
      .append(params)
      .append("}\n");
}

void Client::QueueCall(size_t size) {
  if (size > 0)
    return Queue("tools/call", Cat(R"({"name":"echo","arguments":{"size":)", size, "}}"));
  Queue("tools/call", small_call_);
}

void Client::Flush() {
  if (!queued_.empty() &&
      write(input_, queued_.data(), queued_.size()) != static_cast<ssize_t>(queued_.size())) {
    throw std::runtime_error("the session takes no more input");
  }
  queued_.clear();
}

std::string_view Client::NextResponse() {
  Flush();
  for (size_t searched = consumed_;;) {
    const std::string_view all(received_.data(), filled_);
    if (const size_t end = all.find('\n', searched); end != std::string_view::npos) {
      const std::string_view line = all.substr(consumed_, end - consumed_);
      searched = consumed_ = end + 1;
      if (line.substr(0, kHead).find(R"("method")") == std::string_view::npos) return line;
      continue;
    }
    if (consumed_ > 0)
      std::memmove(received_.data(), received_.data() + consumed_, filled_ - consumed_);
    searched = filled_ -= consumed_;
    consumed_ = 0;
    if (received_.size() - filled_ < kSmallestRead) received_.resize(2 * received_.size());
    const ssize_t count = read(output_, received_.data() + filled_, received_.size() - filled_);
    if (count <= 0) throw std::runtime_error("the session has ended");
    filled_ += count;
  }
}

pid_t Client::AwaitAnswer(size_t size) {
  constexpr std::string_view kMark = R"("text":"pid )";
  const std::string_view line = NextResponse();
  const size_t mark = line.substr(0, kHead).find(kMark);
  if (mark == std::string_view::npos || line.size() < size)
    throw std::runtime_error("a call failed: " + Abridge(line, 300));
  pid_t server = 0;
  std::from_chars(line.data() + mark + kMark.size(), line.data() + line.size(), server);
  return server;
}

}  // namespace understudy::bench
