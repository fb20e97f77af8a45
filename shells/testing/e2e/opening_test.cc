// Sessions that understudy opens in the server's place.
#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

#include "shells/testing/e2e/fixture.h"
#include "shells/testing/e2e/messages.h"

namespace understudy::test {
namespace {

using ::testing::Contains;
using ::testing::HasSubstr;

class OpeningTest : public EndToEndTest {
 protected:
  void SetUp() override { folder().Write("code", "version=v1"); }

  Session& StartFromCode(const Words& options) { return Start(options, {"source=code"}); }

  // A whole session, which leaves a snapshot.
  void Remember() {
    Session& first = StartFromCode({});
    first.WaitUntil("the snapshot is saved", [&] { return !Snapshots().empty(); });
    first.CloseInput();
    ASSERT_EQ(first.AwaitExit(), 0);
  }

  Words Snapshots() const {
    Words paths;
    std::error_code missing;
    for (const auto& file :
         std::filesystem::directory_iterator(state_folder() + "/snapshots", missing)) {
      if (!file.path().filename().native().starts_with("draft")) paths.push_back(file.path());
    }
    return paths;
  }
};

TEST_F(OpeningTest, LazyStartsNothingUntilARealCall) {
  Remember();
  folder().Write("code", "version=v2\ntool=brand_new");
  Session& session = StartFromCode({"--lazy"});
  EXPECT_THAT(session.ListTools(), Contains(HasSubstr("converge")));
  EXPECT_EQ(JsonAt(session.Ask("ping"), "result"), "{}");
  EXPECT_EQ(Workers().size(), 1);
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
  session.AwaitMessage("notifications/tools/list_changed");
}

TEST_F(OpeningTest, ASlowStartIsAnsweredFromMemory) {
  Remember();
  folder().Write("code", "version=v2\nawait=go");
  Session& session = StartFromCode({});
  const std::string call = session.BeginCall("write", "waits");
  folder().Write("go");
  EXPECT_EQ(Reported(session.Await(call), "version"), "v2");
  EXPECT_EQ(Workers().size(), 2);
}

TEST_F(OpeningTest, ADamagedSnapshotCostsOnlyTheMemory) {
  Remember();
  std::ofstream(Snapshots().at(0), std::ios::app) << "litter";
  EXPECT_TRUE(Succeeded(StartFromCode({"--lazy"}).Call("write")));
}

TEST_F(OpeningTest, SoDoesAStateFolderThatCannotBeMade) {
  std::ofstream(state_folder()) << "a file in the way";
  Session& session = StartFromCode({"--lazy"});
  EXPECT_TRUE(Succeeded(session.Call("write")));
  session.AwaitStderr("not remembering");
}

TEST_F(OpeningTest, ABrokenBuildOpensWithTheCompilersErrorAndIsMended) {
  folder().Write("src/code", "wrong");
  const std::string build =
      "if grep -q wrong src/code; then echo TS2304; exit 1; fi; cp src/code out";
  Session& session = Start({"--watch", "src", "--build", build}, {"source=out"});
  EXPECT_THAT(session.ListTools(), Contains(HasSubstr("TS2304")));
  folder().Write("src/code", "version=v2");
  session.AwaitMessage("notifications/tools/list_changed");
  EXPECT_EQ(Reported(session.Call("write"), "version"), "v2");
}

}  // namespace
}  // namespace understudy::test
