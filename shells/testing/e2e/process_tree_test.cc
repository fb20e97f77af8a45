// What becomes of the processes that a worker starts, and of a worker that is not our plain child.
#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "shells/testing/e2e/admin_fixture.h"
#include "testdata/servers/json_text.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

class ProcessTreeTest : public AdminTest {
 protected:
  void TearDown() override {
    for (const pid_t pid : started_) {
      if (IsRunning(pid)) kill(pid, SIGKILL);
    }
    AdminTest::TearDown();
  }

  // Has the worker run `sleep` in the way that `before` and `after` say. Returns its pid.
  pid_t Sleeper(Session& session, const std::string& before, const std::string& after,
                const std::string& tool = "read") {
    const std::string file = "pid" + std::to_string(started_.size());
    session.BeginCall(tool, file,
                      {"no_answer", "shell " + before + " sh -c 'echo $$ >" + file +
                                        "; exec sleep 600' " + after});
    session.WaitUntil("the sleeper's start", [&] { return folder().Read(file).ends_with('\n'); });
    return started_.emplace_back(std::stoi(folder().Read(file)));
  }

  // A daemon, a job under nohup, and a job that writes a log.
  std::vector<pid_t> Detach(Session& session) {
    std::vector<pid_t> pids{Sleeper(session, "env -i setsid -f", ""),
                            Sleeper(session, "nohup", ">/dev/null 2>&1 &"),
                            Sleeper(session, "", ">job.log 2>&1 &")};
    session.Call("read", "after");
    return pids;
  }

  static void EndSession(Session& session) {
    session.process().Signal(SIGTERM);
    session.AwaitExit();
    session.ForgetResponses();
  }

  // --on-stop, noting the worker's name.
  const Words on_stop_{"--on-stop", R"(echo "$UNDERSTUDY_WORKER" >>stopped)"};

  static std::string NameOfWorker(Session& session) {
    return TextAt(Reported(session.Call("read", "a", {"inheritance"}), "inheritance"),
                  "environment.UNDERSTUDY_WORKER");
  }

 private:
  std::vector<pid_t> started_;
};

TEST_F(ProcessTreeTest, AKilledWorkersDescendantInAnotherSessionIsDeadBeforeTheSuccessorServes) {
  // A worker that has only read is killed; one that has written dies of our SIGTERM.
  for (const char* tool : {"read", "write"}) {
    SCOPED_TRACE(tool);
    Session& session = Start({"--max-replays", "0", "--stop-grace", "200ms"});
    const pid_t browser = Sleeper(session, "setsid", "</dev/null >/dev/null 2>&1", tool);
    kill(browser, SIGSTOP);
    Output({"rollover", "--force", PidOf(session)});
    EXPECT_FALSE(IsRunning(browser));
    EndSession(session);
  }
}

TEST_F(ProcessTreeTest, WhatWasDetachedOutlivesACrashAKillAndTheSession) {
  Session& session = Start({"--max-replays", "0", "--stop-grace", "1s"});
  std::vector<pid_t> detached = Detach(session);
  const pid_t helper = Sleeper(session, "", ">/dev/null 2>&1 &");
  CrashWorker(session);
  AwaitGone(helper);
  for (const bool by_force : {true, false}) {
    for (const pid_t pid : Detach(session)) detached.push_back(pid);
    if (by_force) Output({"rollover", "--force"});
  }
  EndSession(session);
  for (const pid_t pid : detached) EXPECT_TRUE(IsRunning(pid));
}

TEST_F(ProcessTreeTest, AJobThatHoldsTheWorkersPipesGoesWithIt) {
  Session& session = Start({"--max-replays", "0"});
  const pid_t job = Sleeper(session, "nohup", "&");
  CrashWorker(session);
  AwaitGone(job);
  EndSession(session);
}

TEST_F(ProcessTreeTest, KillTreeEndsEverythingAfterACrashAndAfterOurOwnDeath) {
  Session& session = Start({"--kill-tree", "--max-replays", "0"});
  const std::vector<pid_t> first = Detach(session);
  CrashWorker(session);
  const std::vector<pid_t> second = Detach(session);
  for (const pid_t pid : first) EXPECT_FALSE(IsRunning(pid));
  session.process().Signal(SIGKILL);
  session.AwaitExit();
  session.ForgetResponses();
  for (const pid_t pid : second) AwaitGone(pid);
}

TEST_F(ProcessTreeTest, KillTreeWorksUnderALimitOnLocks) {
  Command command = Understudy(Words{"--kill-tree", "--"} + Server());
  command.arguments = Words{"/usr/bin/prlimit", "--locks=100"} + command.arguments;
  Session& session = Open(command);
  const std::vector<pid_t> detached = Detach(session);
  EndSession(session);
  for (const pid_t pid : detached) AwaitGone(pid);
}

TEST_F(ProcessTreeTest, OnStopRunsOnceForEachWorkerUnderItsName) {
  Session& session = Start(on_stop_);
  const std::string first = NameOfWorker(session);
  CrashWorker(session);
  const std::string second = NameOfWorker(session);
  EXPECT_EQ(folder().Read("stopped"), first + "\n");
  EXPECT_NE(first, second);
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  EXPECT_EQ(folder().Read("stopped"), first + "\n" + second + "\n");
}

TEST_F(ProcessTreeTest, OnStopRunsAfterOurOwnDeathAndAfterACheck) {
  Session& session = Start(on_stop_);
  const std::string name = NameOfWorker(session);
  session.process().Signal(SIGKILL);
  session.WaitUntil("--on-stop", [&] { return folder().Read("stopped") == name + "\n"; });

  folder().Remove("stopped");
  Output(Words{"check"} + on_stop_ + Words{"--"} + Server());
  EXPECT_EQ(std::ranges::count(folder().Read("stopped"), '\n'), 2);
}

TEST_F(ProcessTreeTest, AnOnStopThatHangsIsKilledAndItsOutputGoesToStderr) {
  Session& session =
      Start({"--stop-grace", "0", "--on-stop", "echo $$ >pid; echo tidying; exec sleep 600"});
  CrashWorker(session);
  EXPECT_TRUE(Succeeded(session.Call("read", "a")));
  AwaitGone(std::stoi(folder().Read("pid")));
  session.AwaitStderr("tidying\n");
  session.AwaitStderr("--on-stop for worker 1 was killed after 1s");
}

TEST_F(ProcessTreeTest, AServerMayMakeASessionOrLeaveTheWorkToAChild) {
  for (const Words& settings : {Words{"setsid"}, Words{"launcher"}, Words{"launcher", "setsid"}}) {
    SCOPED_TRACE(settings.back());
    EXPECT_THAT(Output(Words{"check", "--"} + Server(settings)), HasSubstr("scripted"));
    Session& session = Start({}, settings);
    const std::string pid = Reported(session.Call("write", "a", {"spawn_child"}), "pid");
    AwaitOutput({"status", "--json", PidOf(session)}, R"("pid":)" + pid);
    EXPECT_EQ(FailureOf(session.Call("write", "b", {"crash"})), "unknown/worker_lost");
    AwaitGone(Logged("child").back());
    EXPECT_TRUE(Succeeded(session.Call("write", "c")));
    session.process().Signal(SIGKILL);
    session.AwaitExit();
    AwaitGone(Workers().back());
  }
}

TEST_F(ProcessTreeTest, AHelperThatHasThePipesAndWritesALogIsNoHeir) {
  const std::string helper =
      "exec 3<&0; sh -c 'echo $0 >log; exec sleep 600' $(seq -s, 999) <&3 & ";
  for (const std::string run : {R"(exec "$@")", R"("$@"; true)"}) {
    SCOPED_TRACE(run);
    Session& session = Open(
        Understudy(Words{"--stop-grace", "1s", "--", "sh", "-c", helper + run, "sh"} + Server()));
    EXPECT_EQ(FailureOf(session.Call("write", "a", {"exit 0"})), "unknown/worker_lost");
    EXPECT_TRUE(Succeeded(session.Call("write", "b")));
    EndSession(session);
  }
}

TEST_F(ProcessTreeTest, ALauncherMayStayUntilAfterTheOpening) {
  Session& session = Open(
      Understudy(Words{"--", "sh", "-c",
                       R"(exec 3<&0; "$@" <&3 & until test -e go; do sleep 0.01; done)", "sh"} +
                 Server()));
  folder().Write("go");
  AwaitOutput({"status", "--json"}, R"("pid":)" + std::to_string(Workers().at(0)));
  EXPECT_TRUE(Succeeded(session.Call("write", "a")));
  EXPECT_EQ(Workers().size(), 1);
}

TEST_F(ProcessTreeTest, TheChildrenOfAServerUnderNohupAreNoJobs) {
  Session& session = Open(Understudy(Words{"--", "nohup"} + Server()));
  const pid_t helper = Sleeper(session, "", ">/dev/null 2>&1 &", "write");
  session.Call("read", "after");
  CrashWorker(session);
  AwaitGone(helper);
  EndSession(session);
}

TEST_F(ProcessTreeTest, AnOnStopThatIsUnderWayFinishesAfterOurDeath) {
  Session& session =
      Start({"--on-stop",
             "touch began; until test -e go; do sleep 0.01; done; echo going; echo yes >done"});
  session.CloseInput();
  session.WaitUntil("--on-stop", [&] { return access(folder().Path("began").c_str(), F_OK) == 0; });
  session.process().Signal(SIGKILL);
  session.AwaitExit();
  folder().Write("go");
  session.WaitUntil("its end", [&] { return folder().Read("done") == "yes\n"; });
}

TEST_F(ProcessTreeTest, TheSessionEndsWithTheClientThoughItsPipeStaysOpen) {
  Command command = Understudy(Words{"--"} + Server());
  command.arguments = Words{"/bin/sh", "-c", R"("$@"; :)", "sh"} + command.arguments;
  Session& session = Open(command);
  session.process().Signal(SIGKILL);
  session.AwaitStderr("closing: the client's process has ended");
  session.AwaitExit();
  EXPECT_EQ(Logged("end-of-input").size(), 1);
}

TEST_F(ProcessTreeTest, AsPidOneItReapsOrphansAndIsNotTheWorkersParent) {
  const Words unshare{"/usr/bin/unshare", "--map-root-user", "--pid", "--fork", "--mount-proc"};
  if (RunToEnd({unshare + Words{"true"}, folder().path()}).status != 0)
    GTEST_SKIP() << "this system allows no pid namespace";
  Command command = Understudy(Words{"--no-admin", "--"} + Server());
  command.arguments = unshare + command.arguments;
  Session& session = Open(command);
  EXPECT_TRUE(Succeeded(session.Call(
      "write", "a",
      {"shell test $(cut -d' ' -f4 /proc/$PPID/stat) != 1",
       "shell orphan=$(true & echo $!); while test -e /proc/$orphan; do sleep 0.01; done"})));
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  ForgetWorkers();  // Their pids mean others out here.
}

using HealthTest = AdminTest;

TEST_F(HealthTest, AWorkerThatRefusesEverythingIsReplaced) {
  Session& session = Start({"--cancel-grace", "200ms"});
  session.Call("write", "a", {"cut_off"});
  for (const char* tag : {"b", "c", "d"})
    EXPECT_THAT(session.Call("write", tag), HasSubstr("no such session"));
  session.AwaitStderr("is being replaced");
  EXPECT_THAT(NoticeOf(session.Call("write", "e")), HasSubstr("kept refusing"));
  EXPECT_EQ(Workers().size(), 2);
}

TEST_F(HealthTest, AMatchOnStderrReplacesItAndSurvivesRedaction) {
  Session& session = Start({"--restart-on", "connection (closed|lost)", "--record", "trace"});
  session.Call("write", "a", {"complain db: connection lost"});
  session.AwaitStderr("is being replaced");
  session.Call(
      "write", "b",
      {R"(print {"jsonrpc":"2.0","id":$ID,"error":{"code":1,"message":"connection closed"}})"
       "\n",
       "no_answer"});
  AwaitLogged("start", 3);
  EXPECT_THAT(NoticeOf(session.Call("write", "c")), HasSubstr("--restart-on"));
  EXPECT_EQ(Runs("write", "b"), 1);
  session.CloseInput();
  session.AwaitExit();

  EXPECT_EQ(Operate({"trace", "redact", "trace", "redacted"}).errors, "");
  EXPECT_THAT(folder().Read("redacted"), testing::Not(HasSubstr("connection")));
  EXPECT_THAT(Output({"trace", "show", "redacted"}), HasSubstr("worker 2 is being replaced"));
  Output({"trace", "replay", "redacted"});
}

TEST_F(HealthTest, AWorkerThatOutgrowsItsMemoryIsReplaced) {
  Session& session = Start({"--max-memory", "200MiB", "--stop-grace", "1s"});
  session.Call("write", "a", {"allocate 100000000"});
  EXPECT_GT(std::stoull(TextAt(Elements(JsonAt(Output({"status", "--json"}), "workers")).at(0),
                               "memoryBytes")),
            100'000'000);
  session.Call("write", "b", {"spawn_child", "spawn_child"});  // Each has the ballast too.
  session.AwaitStderr("used more than 200MiB");
  EXPECT_THAT(NoticeOf(session.Call("write", "c")), HasSubstr("--max-memory"));
}

}  // namespace
}  // namespace understudy::test
