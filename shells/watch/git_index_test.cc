#include "shells/watch/git_index.h"

#include <gtest/gtest.h>

#include "shells/testing/e2e/temp_folder.h"
#include "shells/watch/git_index_fixture.h"

namespace understudy {
namespace {

TEST(GitIndexTest, ReadsEveryVersionAndHash) {
  for (const int version : {2, 3, 4}) {
    for (const size_t hash_size : {20, 32}) {
      const GitIndex index(
          test::GitIndexOf({"README", "src/a.py", "src/ab/c.py"}, version, hash_size), "src/");
      EXPECT_TRUE(index.Tracks("src/a.py") && index.Tracks("src/ab") && index.Tracks("src/ab/c.py"))
          << version << " " << hash_size;
      EXPECT_FALSE(index.Tracks("src/a") || index.Tracks("README"));
    }
  }
}

TEST(GitIndexTest, AnIndexThatIsCutShortInventsNothing) {
  const std::string whole = test::GitIndexOf({"first.py", "second.py"});
  for (size_t size = 0; size < whole.size(); ++size) {
    const GitIndex index(whole.substr(0, size), "");
    EXPECT_FALSE(index.Tracks("first") || index.Tracks("second.p")) << size;
  }
}

TEST(GitIndexTest, AWorktreeNamesItsFolder) {
  const test::TempFolder folder;
  folder.Write("main/.git/worktrees/w/index");
  folder.Write("w/.git", "gitdir: " + folder.Path("main/.git/worktrees/w") + "\n");
  EXPECT_EQ(GitFolderOf(folder.Path("w")), folder.Path("main/.git/worktrees/w"));
  EXPECT_EQ(GitFolderOf(folder.Path("main")), folder.Path("main/.git"));
}

}  // namespace
}  // namespace understudy
