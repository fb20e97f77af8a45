#include "shells/testing/e2e/fixture.h"

#include <csignal>
#include <filesystem>
#include <iostream>
#include <sstream>

namespace understudy::test {
namespace {

constexpr const char* kServerLog = "server.log";
constexpr size_t kShownBytes = 3000;

std::string Tail(const std::string& text) {
  return text.size() > kShownBytes ? "..." + text.substr(text.size() - kShownBytes) : text;
}

struct LogEntry {
  pid_t pid = 0;
  std::string text;
};

std::vector<LogEntry> ParseLog(const std::string& log) {
  std::vector<LogEntry> entries;
  std::istringstream lines(log);
  for (LogEntry entry; lines >> entry.pid && lines.ignore() && std::getline(lines, entry.text);) {
    entries.push_back(entry);
  }
  return entries;
}

}  // namespace

std::string UnderstudyPath() { return std::filesystem::absolute("understudy"); }

std::string ServerPath() { return std::filesystem::absolute("testdata/servers/scripted_server"); }

void EndToEndTest::TearDown() {
  try {
    if (!HasFailure()) CheckCleanEnd();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
  if (!HasFailure()) return;
  for (const auto& session : sessions_) {
    std::cout << "--- stdout\n" << Tail(Join(session->lines(), "\n")) << "\n";
    std::cout << "--- stderr\n" << Tail(session->Stderr());
  }
  std::cout << "--- server log\n" << Tail(private_.Read(kServerLog));
}

void EndToEndTest::CheckCleanEnd() {
  for (const auto& session : sessions_) {
    if (!session->process().Status().has_value()) {
      session->PauseReading(false);
      session->CloseInput();
      EXPECT_EQ(session->AwaitExit(), 0);
    }
    EXPECT_EQ(session->UnclaimedResponses(), Words());
  }
  for (const pid_t pid : Workers()) AwaitGone(pid);
  for (const pid_t pid : Logged("child")) AwaitGone(pid);
  EXPECT_EQ(Logged("handshake-violated").size(), 0);
  EXPECT_EQ(Logged("malformed-line").size(), 0);
}

Command EndToEndTest::Understudy(const Words& arguments) const {
  return {Words{UnderstudyPath()} + arguments,
          folder_.path(),
          // The cache is there so that a confined copy can write to the server's log too.
          {"XDG_CACHE_HOME=" + private_.path(), "UNDERSTUDY_RUNTIME_DIR=" + runtime_folder(),
           "UNDERSTUDY_STATE_DIR=" + state_folder()}};
}

Words EndToEndTest::Server(const Words& settings) const {
  return Words{ServerPath(), "log=" + private_.Path(kServerLog)} + settings;
}

void EndToEndTest::ForgetWorkers() const { private_.Remove(kServerLog); }

Session& EndToEndTest::Launch(const Command& command, Streams streams) {
  return *sessions_.emplace_back(std::make_unique<Session>(command, streams));
}

Session& EndToEndTest::Open(const Command& command, Streams streams) {
  Session& session = Launch(command, streams);
  session.Initialize();
  session.ListTools();
  return session;
}

Session& EndToEndTest::Start(const Words& options, const Words& settings) {
  return Open(Understudy(options + Words{"--"} + Server(settings)));
}

std::vector<pid_t> EndToEndTest::Logged(const std::string& entry) const {
  std::vector<pid_t> pids;
  for (const LogEntry& each : ParseLog(private_.Read(kServerLog))) {
    if ((each.text + " ").starts_with(entry + " ")) pids.push_back(each.pid);
  }
  return pids;
}

size_t EndToEndTest::Runs(const std::string& tool, const std::string& tag) const {
  return Logged("call " + tool + " " + tag).size();
}

Words EndToEndTest::LogOf(pid_t pid) const {
  Words entries;
  for (const LogEntry& each : ParseLog(private_.Read(kServerLog))) {
    if (pid == 0 || each.pid == pid) entries.push_back(each.text);
  }
  return entries;
}

void EndToEndTest::AwaitLogged(const std::string& entry, size_t times) const {
  WaitUntil("the server logs " + entry, [&] { return Logged(entry).size() >= times; });
}

void EndToEndTest::AwaitRun(const std::string& tool, const std::string& tag) const {
  AwaitLogged("call " + tool + " " + tag);
}

void EndToEndTest::AwaitGone(pid_t pid) {
  WaitUntil("process " + std::to_string(pid) + " is gone", [pid] { return !IsRunning(pid); });
}

void EndToEndTest::CrashWorker(Session& session) {
  AwaitGone(std::stoi(Reported(session.Call("read", "last-words", {"answer", "crash"}), "pid")));
}

std::string EndToEndTest::AwaitVersion(Session& session, const std::string& version) {
  std::string response;
  session.WaitUntil("version " + version + " answers", [&] {
    response = session.Call("read", "version");
    return Reported(response, "version") == version;
  });
  return response;
}

}  // namespace understudy::test
