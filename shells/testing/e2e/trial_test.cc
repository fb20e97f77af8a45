// What a copy that never serves can do: a rollover's trial, and the copies of check and publish.
#include <gmock/gmock.h>

#include <filesystem>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

class TrialTest : public EndToEndTest {
 protected:
  // The server runs the shell commands in the file `code` as it starts.
  TrialTest() { folder().Write("code"); }
  Words Script() const {
    return Words{"--", "sh", "-c", R"(. ./code; exec "$@")", "sh"} + Server();
  }
  Outcome Do(const Words& arguments) const { return RunToEnd(Understudy(arguments)); }
  Outcome Check() const { return Do(Words{"check"} + Script()); }
  Command WithoutLandlock(const Words& arguments) const {
    Command command = Understudy(arguments);
    command.arguments =
        Words{std::filesystem::absolute("testdata/servers/without_landlock")} + command.arguments;
    return command;
  }
};

TEST_F(TrialTest, ItWritesOnlyToItsOwnFolderCachesAndOpenLogs) {
  folder().Write("target/CACHEDIR.TAG");
  folder().Write("data", "kept");
  folder().Write("code", "exec 7>>open.log 8>>data; : >closed.log");
  Session& session = Open(Understudy(Script()));
  folder().Write("code", R"sh(
    if [ ! -e target/tried ]; then
      for attempt in 'echo >>open.log' 'echo >$TMPDIR/a' 'echo >/dev/null' 'echo >open.log' \
          'echo >>closed.log' 'echo >>data' 'rm data' 'mv data other' 'mkdir new' 'echo >/dev/shm/a'
      do sh -c "$attempt" 2>/dev/null && echo "$attempt" >>target/tried; done
      printf %s "$TMPDIR" >target/folder
    fi)sh");
  EXPECT_EQ(Do({"rollover"}).status, 0);
  session.AwaitStderr("passed its trial");
  EXPECT_EQ(folder().Read("target/tried"), "echo >>open.log\necho >$TMPDIR/a\necho >/dev/null\n");
  EXPECT_EQ(folder().Read("data"), "kept");
  EXPECT_FALSE(std::filesystem::exists(folder().Read("target/folder")));
}

TEST_F(TrialTest, CodeThatMustWriteAsItStartsRunsOnceTheOldWorkerHasGone) {
  Session& session = Open(Understudy(Script()));
  folder().Write("code", "echo migrated >>data || exit 1");
  EXPECT_EQ(Do({"rollover"}).status, 0);
  session.AwaitStderr("--build");
  EXPECT_EQ(folder().Read("data"), "migrated\n");
}

TEST_F(TrialTest, WithoutLandlockThereIsNone) {
  Session& session = Open(WithoutLandlock(Script()));
  EXPECT_EQ(Do({"rollover"}).status, 0);
  session.AwaitStderr("no Landlock");
  EXPECT_EQ(Workers().size(), 2);
  EXPECT_THAT(RunToEnd(WithoutLandlock(Words{"check"} + Script())).output, HasSubstr("in use"));
  EXPECT_EQ(Workers().size(), 2);
}

TEST_F(TrialTest, CheckRunsOneFreeCopyIfItMustAndEndsItInOrder) {
  folder().Write("code", "echo migrated >>data || exit 1");
  EXPECT_EQ(Check().status, 0);
  EXPECT_EQ(folder().Read("data"), "migrated\n");
  EXPECT_EQ(Logged("end-of-input").size(), 1);
}

TEST_F(TrialTest, ButNotBesideARunningInstance) {
  folder().Write("code", "echo migrated >>data || exit 1");
  Open(Understudy(Script()));
  EXPECT_THAT(Check().output, HasSubstr("in use"));
  EXPECT_EQ(folder().Read("data"), "migrated\n");
}

}  // namespace
}  // namespace understudy::test
