#include "shells/testing/e2e/admin_fixture.h"

#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <filesystem>

namespace understudy::test {

std::string AdminTest::Output(const Words& arguments) const {
  const Outcome outcome = Operate(arguments);
  EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
  return outcome.output;
}

std::string AdminTest::AwaitOutput(const Words& arguments, const std::string& text) const {
  std::string output;
  WaitUntil(arguments.front() + " prints " + text, [&] {
    output = Operate(arguments).output;
    return output.find(text) != std::string::npos;
  });
  return output;
}

Session& AdminTest::StartEditable(const Words& options, const std::string& code) {
  folder().Write(code, "version=v1");
  return Start(options, {"source=" + code});
}

std::string AdminTest::SocketOf(Session& session) const {
  return runtime_folder() + "/" + PidOf(session) + ".sock";
}

size_t AdminTest::ThreadsOf(Session& session) {
  const std::filesystem::directory_iterator threads("/proc/" + PidOf(session) + "/task");
  return std::distance(begin(threads), end(threads));
}

void AdminTest::Suspend(pid_t pid) {
  kill(pid, SIGSTOP);
  WaitUntil("the process stops", [pid] {
    return ReadFile("/proc/" + std::to_string(pid) + "/status").find("State:\tT") !=
           std::string::npos;
  });
}

RawSocket::RawSocket(Role role, const std::string& path)
    : descriptor_(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0)) {
  sockaddr_un address = {};
  address.sun_family = AF_UNIX;
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const auto* generic = reinterpret_cast<const sockaddr*>(&address);
  is_open_ = role == Role::kConnect ? connect(descriptor_, generic, sizeof address) == 0
                                    : bind(descriptor_, generic, sizeof address) == 0 &&
                                          listen(descriptor_, SOMAXCONN) == 0;
}

RawSocket::~RawSocket() { close(descriptor_); }

void RawSocket::Send(const std::string& bytes) const {
  EXPECT_EQ(send(descriptor_, bytes.data(), bytes.size(), MSG_NOSIGNAL), std::ssize(bytes));
}

bool RawSocket::PeerHasClosed() const {
  std::array<char, 1024> bytes = {};
  const ssize_t count = read(descriptor_, bytes.data(), bytes.size());
  return count == 0 || (count < 0 && errno != EAGAIN);
}

void LeaveDeadSocket(const std::string& path) {
  EXPECT_TRUE(RawSocket(RawSocket::Role::kListen, path).is_open());
}

}  // namespace understudy::test
