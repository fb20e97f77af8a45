// What happens around a session: pauses, folders that vanish, and streams that nobody reads.
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "shells/testing/e2e/admin_fixture.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

using SurroundingsTest = AdminTest;

TEST_F(SurroundingsTest, APauseOfOursTimesNoCallOut) {
  Session& session = Start({"--request-timeout", "2s"});
  const std::string call = session.BeginCall("write", "slow", {"block_until go"});
  AwaitRun("write", "slow");
  Suspend(session.process().pid());
  // A second instance's timeout shows that as much time has passed.
  EXPECT_EQ(FailureOf(Start({"--request-timeout", "2s"}).Call("read", "never", {"no_answer"})),
            "unknown/timeout");
  session.process().Signal(SIGCONT);
  session.AwaitInputRead();
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(call)));
}

TEST_F(SurroundingsTest, TheNextWorkerStartsInTheWorkingFolderThatWasMadeAgain) {
  folder().Write("project/code", "version=v1");
  Command command = Understudy(Words{"--watch", "code", "--"} + Server({"source=code"}));
  command.folder = folder().Path("project");
  Session& session = Open(command);
  for (const std::string version : {"v2", "v3"}) {
    folder().Remove("project");
    folder().Write("project/code", "version=" + version);
    AwaitVersion(session, version);
  }
}

TEST_F(SurroundingsTest, PsFindsAnInstanceWhoseRuntimeFolderWasRemoved) {
  Start({"--name", "survivor"});
  for (int round = 0; round < 2; ++round) {
    std::filesystem::remove_all(runtime_folder());
    AwaitOutput({"ps"}, "survivor");
  }
}

TEST_F(SurroundingsTest, StderrPassesAsItComesAndWhole) {
  Session& session = Start();
  session.Call("read", "", {"prompt Password:"});
  session.AwaitStderr("Password:");
  std::string line;
  while (line.size() < 100'000) line += "\xE2\x82\xAC";
  session.Call("read", "", {"complain " + line});
  session.AwaitStderr("Password:" + line + "\n");
}

TEST_F(SurroundingsTest, AClientThatEndsItsInputAndReadsNothingDoesNotKeepUs) {
  Session& session = Start({"--stop-grace", "200ms"});
  session.PauseReading(true);
  session.BeginCall("read", "large", {"pad 3000000"});
  AwaitRun("read", "large");
  session.CloseInput();
  EXPECT_EQ(session.process().Wait(), 0);
}

TEST_F(SurroundingsTest, AFullStdoutIsAFailure) {
  Start();
  for (const char* command : {"status", "metrics", "ps"}) {
    Command full = Understudy({command});
    full.arguments = Words{"/bin/sh", "-c", R"(exec "$@" >/dev/full)", "sh"} + full.arguments;
    const Outcome outcome = RunToEnd(full);
    EXPECT_EQ(outcome.status, 1) << command;
    EXPECT_THAT(outcome.errors, HasSubstr("No space left"));
  }
}

TEST_F(SurroundingsTest, TooFewDescriptorsAreNamed) {
  for (const char* limit : {"--nofile=6", "--nofile=16"}) {
    Command command = Understudy(Words{"--"} + Server());
    command.arguments = Words{"/usr/bin/prlimit", limit} + command.arguments;
    const Outcome outcome = RunToEnd(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("ulimit -n"));
  }
}

TEST_F(SurroundingsTest, AServerThatDropsALineWhichCameWithAnotherRecovers) {
  // It takes one line of each read.
  const std::string reader =
      R"(while piece=$(dd bs=65536 count=1 status=none) && [ -n "$piece" ]; do
           printf '%s\n' "$piece" | head -n 1; done)";
  Session& session = Open(Understudy(
      Words{"--", "/bin/bash", "-c",
            "if ! mkdir started; then exec < <(" + reader + R"(); fi; exec "$@")", "sh"} +
      Server()));
  CrashWorker(session);
  EXPECT_TRUE(Succeeded(session.Call("read")));
}

TEST_F(SurroundingsTest, TheWorkersOwnPathIsSearched) {
  folder().WriteProgram("bin/only-here", "#!/bin/sh\nexec \"$@\"\n");
  folder().Write("settings.json",
                 R"({"worker_environment":[)" + Quote("PATH=" + folder().Path("bin")) + "]}");
  Session& session =
      Open(Understudy(Words{"--config", "settings.json", "--", "only-here"} + Server()));
  EXPECT_TRUE(Succeeded(session.Call("read")));
}

TEST_F(SurroundingsTest, WideCharactersKeepATableInLine) {
  Start({"--name", "\xE6\x97\xA5\xE6\x9C\xAC\xE8\xAA\x9E"});
  EXPECT_TRUE(Output({"ps"}).starts_with("NAME    PID"));
}

TEST_F(SurroundingsTest, CheckKnowsContentLengthFrames) {
  const Outcome outcome = Operate({"check", "--startup-timeout", "500ms", "--", "/bin/sh", "-c",
                                   R"(printf 'Content-Length: 2\r\n\r\n{}'; cat >/dev/null)"});
  EXPECT_THAT(outcome.output, HasSubstr("one line of JSON"));
  EXPECT_THAT(outcome.output, ::testing::Not(HasSubstr("log to stderr")));
}

TEST_F(SurroundingsTest, AtTheLimitOfThreadsOnlyTheAdminRequestFails) {
  if (geteuid() != 0) GTEST_SKIP() << "It needs a user who runs nothing else";
  // The limit does not bind root, and the other user must be able to reach the programs.
  std::filesystem::permissions(folder().path(), std::filesystem::perms::all);
  std::filesystem::copy(UnderstudyPath(), folder().Path("understudy"));
  std::filesystem::copy(ServerPath(), folder().Path("server"));
  const auto as_user = [&](const Words& words) {
    return Command{
        Words{"/usr/bin/setpriv", "--reuid", std::to_string(60'000 + getpid() % 5000)} + words,
        folder().path(),
        {"UNDERSTUDY_RUNTIME_DIR=" + folder().Path("run"),
         "UNDERSTUDY_STATE_DIR=" + folder().Path("state"), "ASAN_OPTIONS=detect_leaks=0"}};
  };
  Session& session = Open(as_user({"prlimit", "--nproc=6", "./understudy", "--", "./server"}));
  EXPECT_EQ(RunToEnd(as_user({"./understudy", "status"})).status, 1);
  EXPECT_TRUE(Succeeded(session.Call("write")));
}

}  // namespace
}  // namespace understudy::test
