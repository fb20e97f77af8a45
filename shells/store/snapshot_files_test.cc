#include "shells/store/snapshot_files.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <filesystem>

#include "shells/store/state_folder.h"
#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

namespace fs = std::filesystem;

class SnapshotFilesTest : public ::testing::Test {
 protected:
  std::vector<fs::path> Files() const {
    return {fs::directory_iterator(folder_.Path("state/snapshots")), {}};
  }
  std::string OnlyFile() const { return "state/snapshots/" + Files().at(0).filename().string(); }

  test::TempFolder folder_;
  const SnapshotFiles files_{folder_.Path("state/snapshots"), "server --token=hunter2"};
};

TEST_F(SnapshotFilesTest, KeepsTheLastLineOfEachKeyAndServer) {
  ASSERT_TRUE(files_.Save("a", "[1]").ok());
  ASSERT_TRUE(files_.Save("a", "[2]").ok());
  ASSERT_TRUE(files_.Save("b", "[3]").ok());
  EXPECT_EQ(files_.Load("a").value().line, "[2]");
  EXPECT_FALSE(SnapshotFiles(folder_.Path("state/snapshots"), "other").Load("a"));
  ASSERT_TRUE(files_.Save("a", "").ok());
  EXPECT_FALSE(files_.Load("a"));
  EXPECT_EQ(files_.Load("b").value().line, "[3]");
}

TEST_F(SnapshotFilesTest, IsPrivateAndInFormatOne) {
  ASSERT_TRUE(files_.Save("a", "[]").ok());
  EXPECT_EQ(fs::status(folder_.Path("state")).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fs::status(Files().at(0)).permissions(),
            fs::perms::owner_read | fs::perms::owner_write);
  EXPECT_EQ(
      folder_.Read(OnlyFile()),
      "understudy snapshot 1 4f53cda18c2baa0c0354bb5f9a3ecbe5ed12ab4d8e11ba873c2f11161202b945\n[]");
}

TEST_F(SnapshotFilesTest, AnyDamageCostsOnlyTheSnapshot) {
  ASSERT_TRUE(files_.Save("a", "[12]").ok());
  const std::string whole = folder_.Read(OnlyFile());
  for (size_t at = 0; at < whole.size(); ++at) {
    folder_.Write(OnlyFile(), whole.substr(0, at));
    EXPECT_FALSE(files_.Load("a")) << at;
    folder_.Write(OnlyFile(), std::string(whole).replace(at, 1, "?"));
    EXPECT_FALSE(files_.Load("a")) << at;
  }
  ASSERT_TRUE(files_.Save("a", "[3]").ok());
  EXPECT_EQ(files_.Load("a").value().line, "[3]");
}

TEST_F(SnapshotFilesTest, TellsTheAgeAndDropsTheOldest) {
  ASSERT_TRUE(files_.Save("old", "[]").ok());
  fs::last_write_time(Files().at(0), fs::file_time_type::clock::now() - 25h);
  EXPECT_GE(files_.Load("old").value().age, 25h);
  for (int key = 0; key < 256; ++key) ASSERT_TRUE(files_.Save(std::to_string(key), "[]").ok());
  EXPECT_EQ(Files().size(), 256);
  EXPECT_FALSE(files_.Load("old"));
}

TEST_F(SnapshotFilesTest, SaysWhyItCannotSave) {
  folder_.Write("state", "a file");
  EXPECT_NE(files_.Save("a", "[]").message().find("Not a directory"), std::string::npos);
}

TEST_F(SnapshotFilesTest, BelongsToOneEnvironmentButToEveryWindow) {
  const auto under = [&](const std::vector<std::string>& environment) {
    return SnapshotFiles(folder_.Path("state/snapshots"), "server", environment);
  };
  ASSERT_TRUE(under({"TOKEN=north", "A=1", "TMUX_PANE=%1"}).Save("a", "[]").ok());
  EXPECT_TRUE(under({"A=1", "TOKEN=north", "TMUX_PANE=%2"}).Load("a"));
  EXPECT_FALSE(under({"TOKEN=south", "A=1"}).Load("a"));
  EXPECT_FALSE(under({"TOKEN=north", "A=1", "READ_ONLY=1"}).Load("a"));
  folder_.Remove("state/snapshots-salt");
  ASSERT_TRUE(under({}).Save("a", "[]").ok());
  EXPECT_FALSE(under({"TOKEN=north", "A=1"}).Load("a"));
}

TEST_F(SnapshotFilesTest, HoldsNoValueOfTheEnvironmentAndIsVoidUnderAnother) {
  const auto under = [&](const std::string& variable) {
    return SnapshotFiles(folder_.Path("state/snapshots"), "server", {variable});
  };
  const std::string line = R"(["you are on staging"])";
  ASSERT_TRUE(under("STAGE=staging").Save("a", line).ok());
  EXPECT_EQ(folder_.Read(OnlyFile()).find("staging"), std::string::npos);
  EXPECT_EQ(under("STAGE=staging").Load("a").value().line, line);
  EXPECT_FALSE(under("STAGE=production").Load("a"));
  EXPECT_FALSE(under("WORD=k\xC3\xA4se").Save("a", R"(["k\u00e4se"])").ok());
  EXPECT_EQ(Files().size(), 1);
}

TEST(OwnHomeTest, RootKeepsOutOfAnotherUsersHome) {
  const test::TempFolder home;
  setenv("HOME", home.path().c_str(), /*replace=*/1);
  EXPECT_EQ(OwnHome(), home.path());
  // Only root can do this.
  const bool is_anothers = chown(home.path().c_str(), geteuid() + 1, getegid()) == 0;
  EXPECT_EQ(OwnHome() != home.path(), is_anothers);
}

}  // namespace

}  // namespace understudy
