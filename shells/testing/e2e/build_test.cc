// --build turns src/code into the file that the scripted server reads.
#include <csignal>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

class BuildTest : public EndToEndTest {
 protected:
  Session& StartBuilding(const std::string& build) {
    Save("version=v1");
    return Start({"--watch", "src", "--build", build}, {"source=built"});
  }

  void Save(const std::string& code) { folder().Replace("src/code", code); }

  // Copies the code, and then waits while the file "hold" exists.
  static constexpr const char* kSlowBuild =
      "cp src/code next; echo $$ >builder; echo begin >>builds; "
      "while [ -e hold ]; do sleep 0.01; done; mv next built; echo end >>builds";

  void AwaitSecondBuild() {
    WaitUntil("the build begins", [&] { return folder().Read("builds") == "begin\nend\nbegin\n"; });
  }
};

TEST_F(BuildTest, RunsBeforeEveryStartAndTouchesNeitherStdinNorStdout) {
  Session& session = StartBuilding("cat; echo compiling; cp src/code built");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v1");
  Save("version=v2");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
  EXPECT_EQ(Join(session.lines(), "\n").find("compiling"), std::string::npos);
}

TEST_F(BuildTest, AFailedBuildIsReportedInEveryResultUntilMended) {
  Session& session = StartBuilding("! grep typo src/code && cp src/code built");
  Save("a typo in line 3");
  for (int i = 0; i < 2; ++i) {
    const std::string response = session.Call("write");
    EXPECT_EQ(Reported(response, "version"), "v1");
    EXPECT_THAT(NoticeOf(response), HasSubstr("a typo in line 3"));
  }
  EXPECT_EQ(Workers().size(), 1);
  Save("version=v2");
  const std::string mended = session.Call("write");
  EXPECT_EQ(Reported(mended, "version"), "v2");
  EXPECT_THAT(NoticeOf(mended), ::testing::Not(HasSubstr("older code")));
}

TEST_F(BuildTest, ARunningBuildFinishesBeforeTheNextAndStallsNoCall) {
  Session& session = StartBuilding(kSlowBuild);
  const std::string running = session.BeginCall("read", "slow", {"answer_when go"});
  AwaitRun("read", "slow");
  folder().Write("hold");
  Save("version=v2");
  AwaitSecondBuild();
  Save("version=v3");
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(running)));
  folder().Remove("hold");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v3");
  EXPECT_EQ(folder().Read("builds"), "begin\nend\nbegin\nend\nbegin\nend\n");
}

TEST_F(BuildTest, ABuildDoesNotOutliveUnderstudy) {
  for (const int number : {SIGTERM, SIGKILL}) {
    folder().Remove("hold");
    folder().Remove("builds");
    Session& session = StartBuilding(kSlowBuild);
    folder().Write("hold");
    Save("version=v2");
    AwaitSecondBuild();
    session.process().Signal(number);
    session.AwaitExit();
    AwaitGone(std::stoi(folder().Read("builder")));
  }
}

TEST_F(BuildTest, ABuildThatRetriggersItselfIsNamedAndStillServes) {
  Session& session = StartBuilding("echo $$ >src/stamp; cp src/code built");
  Save("version=v2");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
  session.AwaitStderr("stamp");
  EXPECT_LT(Workers().size(), 20);
}

}  // namespace
}  // namespace understudy::test
