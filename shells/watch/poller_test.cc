#include "shells/watch/poller.h"

#include <gtest/gtest.h>

#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

using Found = std::vector<WatchedChange>;

TEST(PollerTest, FindsSavesNewFilesAndRemovals) {
  const test::TempFolder folder;
  const std::string first = folder.Write("src/a.py", "one");
  Poller poller({folder.Path("src")}, {});
  EXPECT_EQ(poller.Look(), Found());
  folder.Write("src/a.py", "two");
  EXPECT_EQ(poller.Look(), Found{{first}});
  const std::string second = folder.Write("src/deep/b.py");
  EXPECT_EQ(poller.Look(), Found{{second}});
  folder.Remove("src/a.py");
  EXPECT_EQ(poller.Look(), Found{{first}});
  EXPECT_EQ(poller.Look(), Found());
}

TEST(PollerTest, SkipsWhatAWatcherWouldAndSurvivesACircleOfLinks) {
  const test::TempFolder folder;
  folder.Write("src/.gitignore", "out/\n");
  folder.Link("src/again", folder.Path("src"));
  Poller poller({folder.Path("src"), folder.Path("later.log")}, {"*.md"});
  for (const char* name : {"src/a.md", "src/out/a", "src/node_modules/a"}) folder.Write(name);
  const std::string named = folder.Write("later.log");
  EXPECT_EQ(poller.Look(), Found{{named}});
}

}  // namespace
}  // namespace understudy
