// Rollovers after a watched file is saved. The scripted server reads its "code" once, at start.
#include <deque>
#include <fstream>
#include <set>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

class WatchTest : public EndToEndTest {
 protected:
  Session& StartWatching(const Words& options = {}, const Words& settings = {}) {
    Save("version=v1");
    return Start(Words{"--watch", "src"} + options, Words{"source=src/code"} + settings);
  }

  void Save(const std::string& code) { folder().Replace("src/code", code); }

  static std::string Version(Session& session) {
    return Reported(session.Call("write"), "version");
  }
};

TEST_F(WatchTest, ACallMadeAfterASaveRunsTheSavedCode) {
  Session& session = StartWatching();
  Save("version=v2");
  EXPECT_EQ(Version(session), "v2");
  folder().Write("src/code", "version=v3");
  const std::string response = session.Call("write");
  EXPECT_EQ(Reported(response, "version"), "v3");
  EXPECT_THAT(NoticeOf(response), HasSubstr("restarted because a file was saved"));
  EXPECT_EQ(Workers().size(), 5);  // Each save took a trial copy too.
  session.AwaitStderr("src/code");
  AwaitGone(Workers().at(0));
  AwaitGone(Workers().at(1));
  session.AwaitMessage("notifications/resources/list_changed");
  EXPECT_EQ(session.Messages("notifications/tools/list_changed"), Words());
}

TEST_F(WatchTest, AFolderMayBeDeletedAndMadeAgain) {
  Session& session = StartWatching();
  for (const std::string version : {"v2", "v3"}) {
    folder().Remove("src");
    Save("version=" + version);
    EXPECT_EQ(Version(session), version);
  }
}

TEST_F(WatchTest, AFileStillBeingWrittenIsNotStarted) {
  Session& session = StartWatching({"--debounce", "1ms"});
  std::ofstream code(folder().Path("src/code"), std::ios::app);
  code << "\nversion=half" << std::flush;
  const std::string id = session.BeginCall("write", "held");
  for (int i = 0; i < 500; ++i) session.AwaitInputRead();
  code << "-and-whole";
  code.close();
  EXPECT_EQ(Reported(session.Await(id), "version"), "half-and-whole");
  EXPECT_EQ(Logged("start half").size(), 0);
}

TEST_F(WatchTest, SkippedFilesCauseNoReload) {
  folder().Write("src/.gitignore", "generated/\n");
  Session& session = StartWatching({"--ignore", "*.md"});
  for (const char* name : {"src/a.md", "src/a.log", "src/generated/a", "src/node_modules/a"}) {
    folder().Write(name, "text");
  }
  session.Call("write");
  EXPECT_EQ(Workers().size(), 1);
}

TEST_F(WatchTest, ANewToolIsAnnouncedAndListed) {
  Session& session = StartWatching();
  Save("version=v2\ntool=brand_new");
  session.AwaitMessage("notifications/tools/list_changed");
  EXPECT_THAT(session.ListTools(), Contains(HasSubstr("brand_new")));
  EXPECT_EQ(Reported(session.Call("brand_new"), "version"), "v2");
}

TEST_F(WatchTest, BrokenCodeLeavesTheOldWorkerServingWithANotice) {
  Session& session = StartWatching();
  Save("version=bad\nbroken");
  for (int i = 0; i < 3; ++i) {
    const std::string response = session.Call("write");
    EXPECT_EQ(Reported(response, "pid"), std::to_string(Workers().at(0)));
    EXPECT_THAT(NoticeOf(response), HasSubstr("SyntaxError"));
  }
  EXPECT_EQ(Logged("start bad").size(), 1);
  Save("version=v2");
  const std::string mended = session.Call("write");
  EXPECT_EQ(Reported(mended, "version"), "v2");
  EXPECT_THAT(NoticeOf(mended), Not(HasSubstr("older code")));
}

TEST_F(WatchTest, ACandidateThatStallsIsGivenUp) {
  Session& session = StartWatching({"--startup-timeout", "500ms", "--stop-grace", "200ms"});
  Save("version=v2\nawait=never");
  const std::string response = session.Call("write");
  EXPECT_EQ(Reported(response, "version"), "v1");
  EXPECT_NE(NoticeOf(response), "");
}

TEST_F(WatchTest, ASecondSaveReplacesTheCandidate) {
  Session& session = StartWatching({"--stop-grace", "200ms", "--startup-timeout", "3s"});
  Save("version=v2\nawait=never");
  AwaitLogged("start v2");
  Save("version=v3");
  EXPECT_EQ(Version(session), "v3");
  AwaitGone(Logged("start v2").at(0));
}

TEST_F(WatchTest, AWriteEndsBeforeTheSwitchButAReadMayFinishAfterIt) {
  Session& session = StartWatching({"--stateless", "--drain-timeout", "80s"});
  const std::string read = session.BeginCall("read", "slow", {"answer_when read-done"});
  const std::string write = session.BeginCall("write", "slow", {"answer_when write-done"});
  AwaitRun("write", "slow");
  Save("version=v2");
  const std::string held = session.BeginCall("write", "held");
  AwaitLogged("notifications/initialized", 2);
  session.AwaitInputRead();
  EXPECT_EQ(Runs("write", "held"), 0);
  folder().Write("write-done");
  EXPECT_EQ(Reported(session.Await(write), "version"), "v1");
  EXPECT_EQ(Reported(session.Await(held), "version"), "v2");
  folder().Write("read-done");
  EXPECT_EQ(Reported(session.Await(read), "version"), "v1");
  AwaitGone(Workers().at(0));
}

TEST_F(WatchTest, ALongWriteDelaysTheRolloverButNotOtherCalls) {
  Session& session = StartWatching({"--drain-timeout", "100ms"});
  const std::string write = session.BeginCall("write", "slow", {"answer_when done"});
  AwaitRun("write", "slow");
  Save("version=v2");
  const std::string released = session.Call("write", "released");
  EXPECT_EQ(Reported(released, "version"), "v1");
  EXPECT_NE(NoticeOf(released), "");
  folder().Write("done");
  EXPECT_TRUE(Succeeded(session.Await(write)));
  AwaitVersion(session, "v2");
}

TEST_F(WatchTest, IfTheActiveWorkerDiesTheCandidateSucceedsIt) {
  Session& session = StartWatching({"--stateless"});
  const std::string fatal = session.BeginCall("write", "fatal", {"block_until die", "crash"});
  AwaitRun("write", "fatal");
  Save("version=v2\nawait=go");
  AwaitLogged("start v2");
  folder().Write("die");
  EXPECT_EQ(FailureOf(session.Await(fatal)), "unknown/worker_lost");
  folder().Write("go");
  EXPECT_EQ(Version(session), "v2");
  EXPECT_EQ(Workers().size(), 2);
}

TEST_F(WatchTest, AServerThatSaysItsLockIsHeldIsReloadedAlone) {
  Session& session = StartWatching({}, {"lock=lock"});
  Save("version=v2");
  EXPECT_EQ(Version(session), "v2");
  EXPECT_EQ(Logged("locked-out").size(), 1);
}

TEST_F(WatchTest, PollingFindsASaveBeforeTheNextCall) {
  Session& session = StartWatching({"--poll", "1h"});
  folder().Write("src/code", "version=v2");
  EXPECT_EQ(Version(session), "v2");
}

TEST_F(WatchTest, ASaveEndsAHungBuild) {
  Session& session =
      StartWatching({"--build", "if grep -q hang src/code; then touch hung; sleep 600; fi"});
  Save("version=hang");
  session.WaitUntil("the build hangs",
                    [&] { return access(folder().Path("hung").c_str(), F_OK) == 0; });
  Save("version=v2");
  EXPECT_EQ(Version(session), "v2");
}

TEST_F(WatchTest, ExclusiveDrainsEverythingAndStopsBeforeItStarts) {
  Session& session = StartWatching({"--exclusive", "--drain-timeout", "80s"}, {"lock=lock"});
  const std::string read = session.BeginCall("read", "slow", {"answer_when done"});
  AwaitRun("read", "slow");
  Save("version=v2");
  const std::string held = session.BeginCall("write", "held");
  session.AwaitInputRead();
  folder().Write("done");
  EXPECT_EQ(Reported(session.Await(read), "version"), "v1");
  EXPECT_EQ(Reported(session.Await(held), "version"), "v2");
  EXPECT_EQ(Logged("locked-out").size(), 0);
}

TEST_F(WatchTest, ExclusiveHasNothingToFallBackOn) {
  Session& session = StartWatching({"--exclusive"});
  Save("broken");
  EXPECT_EQ(FailureOf(session.Call("write")), "not_started/unavailable");
  Save("version=v2");
  EXPECT_EQ(Version(session), "v2");
}

TEST_F(WatchTest, AServerThatRetriggersItselfIsNamedAndGoesOnServing) {
  Save("version=v1");
  const Words writes_at_start = {"/bin/sh", "-c", R"(echo $$ >src/own.pid; exec "$@")", "sh"};
  Session& session = Open(
      Understudy(Words{"--watch", "src", "--"} + writes_at_start + Server({"source=src/code"})));
  EXPECT_TRUE(Succeeded(session.Call("write")));
  session.AwaitStderr("own.pid");
  Save("version=v2");
  EXPECT_EQ(Version(session), "v2");
  EXPECT_LT(Workers().size(), 20);
}

TEST_F(WatchTest, AThousandWritesCrossTwentyRolloversEachExactlyOnce) {
  constexpr size_t kCalls = 1000;
  constexpr size_t kRollovers = 20;
  constexpr size_t kInFlight = 8;
  constexpr size_t kCallsPerVersion = kCalls / (kRollovers + 1);
  Session& session = StartWatching();
  std::deque<std::string> pending;
  std::set<std::string> versions;
  for (size_t call = 0; call < kCalls || !pending.empty(); ++call) {
    const size_t saves = call / kCallsPerVersion;
    if (call % kCallsPerVersion == 0 && saves >= 1 && saves <= kRollovers) {
      Save("version=v" + std::to_string(saves + 1));
    }
    if (call < kCalls) pending.push_back(session.BeginCall("write", std::to_string(call)));
    if (call < kCalls && pending.size() < kInFlight) continue;
    const std::string response = session.Await(pending.front());
    pending.pop_front();
    ASSERT_TRUE(Succeeded(response)) << response;
    versions.insert(Reported(response, "version"));
  }
  Words calls = LogOf();
  std::erase_if(calls, [](const std::string& entry) { return !entry.starts_with("call write "); });
  EXPECT_EQ(calls.size(), kCalls);
  EXPECT_EQ(std::set(calls.begin(), calls.end()).size(), kCalls);
  EXPECT_EQ(versions.size(), kRollovers + 1);
}

}  // namespace
}  // namespace understudy::test
