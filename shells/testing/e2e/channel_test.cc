// Sessions that follow a release channel, and the commands that move it.
#include <sys/stat.h>

#include <csignal>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

class ChannelTest : public EndToEndTest {
 protected:
  Command PublishCommand(const Words& settings, const Words& options = {}) {
    return Understudy(Words{"publish", "--channel", "stable.json"} + options + Words{"--"} +
                      Server(settings));
  }

  void Publish(const Words& settings, const Words& options = {}) {
    const Outcome outcome = RunToEnd(PublishCommand(settings, options));
    ASSERT_EQ(outcome.status, 0) << outcome.errors;
  }

  Outcome Rollback() { return RunToEnd(Understudy({"rollback", "--channel", "stable.json"})); }

  Session& Follow() { return Open(Understudy({"--channel", "stable.json"})); }

  std::string CurrentManifest() { return TextAt(folder().Read("stable.json"), "manifest"); }
  std::string CurrentExecutable() { return TextAt(ReadFile(CurrentManifest()), "executable"); }

  static void Damage(const std::string& executable) { chmod(executable.c_str(), 0777); }
};

TEST_F(ChannelTest, EverySessionTakesEachReleaseAndEachRollback) {
  Publish({"version=v1"});
  const std::vector<Session*> sessions = {&Follow(), &Follow()};
  const auto await_version = [&](const std::string& version) {
    for (Session* session : sessions)
      EXPECT_THAT(NoticeOf(AwaitVersion(*session, version)),
                  ::testing::Not(HasSubstr("older code")));
  };
  for (const std::string version : {"v2", "v3"}) {
    Publish({"version=" + version});
    await_version(version);
  }
  for (const std::string version : {"v2", "v1"}) {
    EXPECT_EQ(Rollback().status, 0);
    await_version(version);
  }
  const Outcome at_the_start = Rollback();
  EXPECT_EQ(at_the_start.status, 1);
  EXPECT_THAT(at_the_start.errors, HasSubstr("stable.json"));
}

TEST_F(ChannelTest, AReleaseThatDoesNotStartIsNotPublished) {
  Publish({"version=v1"});
  const std::string before = CurrentManifest();
  const Outcome outcome = RunToEnd(PublishCommand({"broken"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("SyntaxError"));
  EXPECT_EQ(CurrentManifest(), before);
}

TEST_F(ChannelTest, AReleaseThatCannotReadTheStateIsNotPublished) {
  Publish({}, {"--reads", "1", "--writes", "1"});
  const Outcome outcome = RunToEnd(PublishCommand({}, {"--reads", "2,3", "--writes", "2"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("epoch 1"));
  Publish({}, {"--reads", "1,2", "--writes", "2"});
}

TEST_F(ChannelTest, AKilledPublisherLeavesTheOldRelease) {
  Publish({"version=v1"});
  Session& publisher = Launch(PublishCommand({"version=v2", "await=never"}));
  AwaitLogged("start v2");
  publisher.process().Signal(SIGKILL);
  publisher.AwaitExit();
  EXPECT_EQ(Reported(Follow().Call("write"), "version"), "v1");
  Publish({"version=v3"});
}

TEST_F(ChannelTest, AnInterpreterWithAScriptIsRefused) {
  folder().Write("server.sh");
  const Outcome outcome =
      RunToEnd(Understudy({"publish", "--channel", "stable.json", "--", "/bin/sh", "server.sh"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr("--tree DIR"));
}

TEST_F(ChannelTest, TheActiveWorkerServesWhileACandidateStarts) {
  Publish({"version=v1"});
  // Only sessions pass this argument, so only their candidates wait.
  folder().Write("go");
  Session& session = Open(Understudy({"--channel", "stable.json", "--", "await=go"}));
  folder().Remove("go");
  Publish({"version=v2"});
  AwaitLogged("start v2", 2);
  EXPECT_EQ(Reported(session.Call("read"), "version"), "v1");
  folder().Write("go");
  AwaitVersion(session, "v2");
}

TEST_F(ChannelTest, ARefusedReleaseIsLoggedOnceAndACrashRestartsTheLastGoodOne) {
  Publish({"version=v1"});
  Publish({"version=v2"});
  const std::string bad_pointer = folder().Read("stable.json");
  Damage(CurrentExecutable());
  ASSERT_EQ(Rollback().status, 0);
  Session& session = Follow();
  folder().Replace("stable.json", bad_pointer);
  session.AwaitStderr("writable by others");
  CrashWorker(session);
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v1");
  const std::string log = session.Stderr();
  EXPECT_EQ(log.find("writable by others"), log.rfind("writable by others"));
  Publish({"version=v3"});
  AwaitVersion(session, "v3");
}

TEST_F(ChannelTest, ASessionRefusesAReleaseOfAnotherServer) {
  Publish({"version=v1"}, {"--name", "one"});
  Session& session = Follow();
  folder().Remove("stable.json");
  Publish({"version=v2"}, {"--name", "impostor"});
  session.AwaitStderr("impostor");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v1");
}

TEST_F(ChannelTest, TheExecutableIsCheckedBeforeEveryStart) {
  Publish({"version=v1"});
  Session& session = Follow();
  const size_t starts = Workers().size();
  Damage(CurrentExecutable());
  CrashWorker(session);
  EXPECT_EQ(FailureOf(session.Call("write")), "not_started/unavailable");
  EXPECT_EQ(Workers().size(), starts);
}

TEST_F(ChannelTest, ExtraArgumentsFollowAndLibmcpsVariablesAreRemoved) {
  Publish({"version=v1"});
  Command command = Understudy({"--channel", "stable.json", "--", "extra"});
  command.environment =
      command.environment +
      Words{"LIBMCP_RELEASE_CHANNEL=a", "LIBMCP_RELEASE_GENERATION=b", "LIBMCP_HANDOFF_SOCKET=c"};
  const std::string given =
      Reported(Open(command).Call("read", "a", {"inheritance"}), "inheritance");
  EXPECT_TRUE(JsonAt(given, "arguments").ends_with(R"(,"version=v1","extra"])")) << given;
  EXPECT_EQ(JsonAt(given, "environment").find("LIBMCP_"), std::string::npos) << given;
}

TEST_F(ChannelTest, AMissingChannelIsNamedAtStart) {
  Session& session = Launch(Understudy({"--channel", "absent.json"}));
  EXPECT_EQ(session.AwaitExit(), 1);
  EXPECT_THAT(session.Stderr(), HasSubstr("absent.json"));
}

}  // namespace
}  // namespace understudy::test
