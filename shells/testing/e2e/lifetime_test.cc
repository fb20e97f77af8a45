// What a worker inherits, and that none outlives understudy.
#include <csignal>

#include "shells/testing/e2e/fixture.h"
#include "shells/testing/e2e/wait.h"

namespace understudy::test {
namespace {

class LifetimeTest : public EndToEndTest {
 protected:
  // Neither the worker nor its child minds the end of input or SIGTERM.
  Session& StartStubbornFamily() {
    Session& session = Start({"--stop-grace", "200ms"}, {"stubborn"});
    session.Call("write", "a", {"spawn_child"});
    return session;
  }

  void AwaitFamilyGone() {
    AwaitGone(Workers().back());
    AwaitGone(Logged("child").back());
  }
};

TEST_F(LifetimeTest, EndOfInputEndsTheWholeGroup) {
  Session& session = StartStubbornFamily();
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  AwaitFamilyGone();
}

TEST_F(LifetimeTest, EverySignalEndsTheWholeGroup) {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGKILL}) {
    SCOPED_TRACE(number);
    Session& session = StartStubbornFamily();
    session.process().Signal(number);
    session.AwaitExit();
    AwaitFamilyGone();
  }
}

TEST_F(LifetimeTest, KillingUnderstudysOwnGroupEndsASuccessorsGroupToo) {
  Session& session = StartStubbornFamily();
  CrashWorker(session);
  session.Call("write", "b", {"spawn_child"});
  kill(-session.process().pid(), SIGKILL);
  session.AwaitExit();
  AwaitFamilyGone();
}

TEST_F(LifetimeTest, AClientThatGoesAwayEndsTheSession) {
  Session& session = StartStubbornFamily();
  session.BeginCall("write", "unheard", {"block_until go"});
  session.CloseOutput();
  folder().Write("go");
  EXPECT_NE(session.AwaitExit(), 128 + SIGPIPE);
  AwaitFamilyGone();
}

TEST_F(LifetimeTest, AfterOurDeathTheNextSessionLoadsWhatTheLastOneSaves) {
  const std::string script = R"(cat data >loaded; "$@"; sleep 1; echo saved >data)";
  const Command command = Understudy(Words{"--", "sh", "-c", script, "sh"} + Server());
  Session& killed = Open(command);
  killed.process().Signal(SIGKILL);
  killed.AwaitExit();
  AwaitLogged("end-of-input");
  Open(command);
  EXPECT_EQ(folder().Read("loaded"), "saved\n");
}

TEST_F(LifetimeTest, AfterOurDeathAWorkerMayPrintAndSaveAtLeisure) {
  const std::string script = R"("$@"; sleep 1; echo saving >&2; echo saved >data)";
  Session& session = Open(Understudy(Words{"--", "sh", "-c", script, "sh"} + Server()));
  session.process().Signal(SIGKILL);
  session.AwaitExit();
  WaitUntil("the server has saved", [&] { return folder().Read("data") == "saved\n"; });
}

TEST_F(LifetimeTest, AWorkerMayLeaveOnItsOwnButItsChildrenDoNotStay) {
  Session& session = Start({"--stop-grace", "1s"});
  session.Call("write", "a", {"spawn_child"});
  session.CloseInput();
  EXPECT_EQ(session.AwaitExit(), 0);
  EXPECT_EQ(Logged("end-of-input").size(), 1);
  AwaitFamilyGone();
}

TEST_F(LifetimeTest, WorkersInheritThreeDescriptorsAndDefaultSignalHandling) {
  Command command = Understudy(Words{"--watch", "code", "--"} + Server());
  // A careless client, which leaks a descriptor and ignores signals.
  command.arguments =
      Words{"/bin/sh", "-c", R"(trap "" PIPE USR1 QUIT; exec "$@" 7</dev/null)", "sh"} +
      command.arguments;
  Session& session = Open(command);
  for (const char* worker : {"first", "successor"}) {
    SCOPED_TRACE(worker);
    const std::string given = Reported(session.Call("read", "a", {"inheritance"}), "inheritance");
    EXPECT_EQ(JsonAt(given, "descriptors"), "[0,1,2]");
    EXPECT_EQ(JsonAt(given, "ignored_signals"), "[]");
    EXPECT_EQ(JsonAt(given, "blocked_signals"), "[]");
    CrashWorker(session);
  }
}

TEST_F(LifetimeTest, WorkersInheritTheEnvironmentAndTheFolder) {
  Command command = Understudy(Words{"--"} + Server({"two words", "", "--name"}));
  command.environment.emplace_back("UNDERSTUDY_TEST_VALUE=a=b");
  const std::string given =
      Reported(Open(command).Call("read", "a", {"inheritance"}), "inheritance");
  EXPECT_EQ(TextAt(given, "environment.UNDERSTUDY_TEST_VALUE"), "a=b");
  EXPECT_EQ(TextAt(given, "environment.UNDERSTUDY_SUPERVISED"), "1");
  EXPECT_EQ(TextAt(given, "folder"), folder().path());
  EXPECT_TRUE(JsonAt(given, "arguments").ends_with(R"(,"two words","","--name"])")) << given;
}

}  // namespace
}  // namespace understudy::test
