// An MCP client that costs next to nothing. It checks that every answer is the echo server's, and
// throws if one is not, so a supervisor cannot look quick by failing.
#pragma once

#include <chrono>
#include <string>
#include <string_view>
#include <vector>

#include "tools/benchmark/processes.h"

namespace understudy::bench {

class Stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(Clock::now() - began_).count(); }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point began_ = Clock::now();
};

double Median(std::vector<double> values);

// With that many decimals.
std::string Fixed(double value, int decimals);

class Client {
 public:
  // Starts the command, and opens the session.
  explicit Client(const Words& command);
  Client(const Client&) = delete;
  ~Client();

  pid_t pid() const { return pid_; }

  // From the start to the answer to initialize.
  double start_seconds() const { return start_seconds_; }
  // And to the list of tools.
  double listed_seconds() const { return listed_seconds_; }

  // One call, for a result of `size` bytes or else 200. Returns the pid of the server that
  // answered.
  pid_t Call(size_t size = 0);

  // The median of `count` calls, one after another.
  double RoundTripSeconds(int count, size_t size = 0);

  double CallsPerSecond(int count, int in_flight);

  // From here on, Call() uses a tool that declares nothing.
  void UseWrites() { small_call_ = R"({"name":"write","arguments":{"text":"hello"}})"; }

  // Sends calls that the server never answers.
  void Park(int count);

 private:
  void Queue(std::string_view method, std::string_view params);
  void QueueCall(size_t size);
  void Flush();
  std::string_view NextResponse();
  pid_t AwaitAnswer(size_t size);

  std::string_view small_call_ = R"({"name":"echo","arguments":{"text":"hello"}})";
  pid_t pid_ = 0;
  int input_ = -1;
  int output_ = -1;
  double start_seconds_ = 0;
  double listed_seconds_ = 0;
  uint64_t next_id_ = 1;
  std::string queued_;
  std::vector<char> received_;
  size_t consumed_ = 0;
  size_t filled_ = 0;
};

}  // namespace understudy::bench
