#include "shells/watch/gitignore.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

bool Excludes(const std::string& text, const std::string& path, bool is_folder = false) {
  return Gitignore(text).Excludes(path, is_folder).value_or(false);
}

TEST(GitignoreTest, APatternWithoutASlashMatchesAtAnyDepth) {
  EXPECT_TRUE(Excludes("*.o", "a.o"));
  EXPECT_TRUE(Excludes("*.o", "x/y/.a.o"));
  EXPECT_FALSE(Excludes("*.o", "a.obj"));
}

TEST(GitignoreTest, ASlashAnchorsThePattern) {
  EXPECT_TRUE(Excludes("/out", "out"));
  EXPECT_FALSE(Excludes("/out", "x/out"));
  EXPECT_TRUE(Excludes("doc/*.txt", "doc/a.txt"));
  EXPECT_FALSE(Excludes("doc/*.txt", "x/doc/a.txt"));
  EXPECT_FALSE(Excludes("doc/*.txt", "doc/x/a.txt"));
}

TEST(GitignoreTest, AFinalSlashMatchesOnlyFolders) {
  EXPECT_TRUE(Excludes("out/", "x/out", true));
  EXPECT_FALSE(Excludes("out/", "x/out", false));
}

TEST(GitignoreTest, TwoAsterisksCrossFolders) {
  EXPECT_TRUE(Excludes("**/a/b", "a/b"));
  EXPECT_TRUE(Excludes("**/a/b", "a/a/b"));
  EXPECT_TRUE(Excludes("a/**/b", "a/b"));
  EXPECT_TRUE(Excludes("a/**/b", "a/x/y/b"));
  EXPECT_TRUE(Excludes("a/**", "a/x/y"));
  EXPECT_FALSE(Excludes("a/**", "a", true));
  EXPECT_FALSE(Excludes("a**b", "a/b"));
}

TEST(GitignoreTest, TheLastMatchWins) {
  EXPECT_EQ(Gitignore("*.js\n!keep.js").Excludes("keep.js", false), false);
  EXPECT_EQ(Gitignore("!keep.js\n*.js").Excludes("keep.js", false), true);
  EXPECT_EQ(Gitignore("*.js").Excludes("a.py", false), std::nullopt);
}

TEST(GitignoreTest, UnderstandsCommentsEscapesAndClasses) {
  EXPECT_FALSE(Excludes("#a", "#a"));
  EXPECT_TRUE(Excludes("\\#a", "#a"));
  EXPECT_TRUE(Excludes("\\!a", "!a"));
  EXPECT_TRUE(Excludes("a  ", "a"));
  EXPECT_TRUE(Excludes("a\\  ", "a "));
  EXPECT_TRUE(Excludes("*.py[cod]", "a.pyo"));
  EXPECT_FALSE(Excludes("a[!0-9]", "a1"));
}

TEST(GitignoreTest, ReadsFilesFromWindows) {
  EXPECT_TRUE(Excludes("\xEF\xBB\xBFone\r\ntwo\r\n", "one"));
  EXPECT_TRUE(Excludes("\xEF\xBB\xBFone\r\ntwo\r\n", "two"));
}

TEST(GitignoreTest, MalformedPatternsMatchNothing) {
  EXPECT_FALSE(Excludes("!\n/\n//\n[\na\\\n \n", "a"));
}

TEST(GitignoreTest, ManyWildcardsDoNotExplode) {
  std::string pattern;
  std::string path;
  for (int i = 0; i < 50; ++i) {
    pattern += "**/a/";
    path += "a/a/";
  }
  EXPECT_FALSE(Excludes(pattern + "b", path + "c"));
}

}  // namespace
}  // namespace understudy
