// The fixture for tests that look at running sessions from outside, as an operator does.
#pragma once

#include <string>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {

class AdminTest : public EndToEndTest {
 protected:
  Outcome Operate(const Words& arguments) const { return RunToEnd(Understudy(arguments)); }
  // The output of a command that must succeed.
  std::string Output(const Words& arguments) const;
  // Repeats the command until its output holds `text`, and returns that output.
  std::string AwaitOutput(const Words& arguments, const std::string& text) const;

  // A session whose server reads its settings from the file `code`, which nothing watches.
  Session& StartEditable(const Words& options = {}, const std::string& code = "code");

  std::string SocketOf(Session& session) const;
  static std::string PidOf(Session& session) { return std::to_string(session.process().pid()); }
  static size_t ThreadsOf(Session& session);

  // Returns once the process has stopped.
  static void Suspend(pid_t pid);
};

// A Unix socket that is closed on destruction. Its file stays.
class RawSocket {
 public:
  enum class Role { kConnect, kListen };

  RawSocket(Role role, const std::string& path);
  RawSocket(const RawSocket&) = delete;
  RawSocket& operator=(const RawSocket&) = delete;
  ~RawSocket();

  // False if nobody listens, or the listener's backlog is full.
  bool is_open() const { return is_open_; }
  void Send(const std::string& bytes) const;
  // Discards what has arrived.
  bool PeerHasClosed() const;

 private:
  int descriptor_;
  bool is_open_ = false;
};

void LeaveDeadSocket(const std::string& path);

}  // namespace understudy::test
