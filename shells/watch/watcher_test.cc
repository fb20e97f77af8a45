// The kernel queues an event before the call that causes it returns, so nothing here waits.
#include "shells/watch/watcher.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <poll.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>

#include "shells/testing/e2e/temp_folder.h"
#include "shells/watch/git_index_fixture.h"

namespace understudy {
namespace {

using Paths = std::set<std::string>;

class WatcherTest : public ::testing::Test {
 protected:
  void Watch(std::vector<std::string> paths, const std::vector<std::string>& globs = {}) {
    for (std::string& path : paths) path = folder_.Path(path);
    watcher_ = Watcher::Create(paths, globs).value();
  }

  // Relative to the folder, and followed by " (open)" while being written.
  Paths Changes() {
    const Watcher::Batch batch = watcher_->Drain();
    EXPECT_EQ(batch.problems, std::vector<std::string>());
    Paths paths;
    for (const WatchedChange& change : batch.changes) {
      const std::string name = change.path.substr(folder_.path().size() + 1);
      EXPECT_TRUE(paths.insert(name + (change.still_open ? " (open)" : "")).second);
    }
    return paths;
  }

  Paths ChangesAfterWriting(const Paths& names) {
    for (const std::string& name : names) folder_.Write(name, "text");
    return Changes();
  }

  size_t KernelWatches() const {
    const std::string info =
        test::ReadFile("/proc/self/fdinfo/" + std::to_string(watcher_->descriptor()));
    size_t count = 0;
    for (size_t at = 0; (at = info.find("inotify wd", at + 1)) != std::string::npos;) ++count;
    return count;
  }

  test::TempFolder folder_;
  std::unique_ptr<Watcher> watcher_;
};

TEST_F(WatcherTest, OneSaveIsOneChange) {
  folder_.Write("a.py");
  Watch({"a.py"});
  EXPECT_EQ(Changes(), Paths());
  folder_.Write("a.py", "new");
  pollfd events = {watcher_->descriptor(), POLLIN, 0};
  EXPECT_EQ(poll(&events, 1, 0), 1);
  EXPECT_EQ(Changes(), Paths{"a.py"});
  EXPECT_EQ(ChangesAfterWriting({"neighbour.py"}), Paths());
}

TEST_F(WatcherTest, ABusyAncestorWakesNobodyEvenAfterARebuild) {
  folder_.Write("project/dist/a.js");
  Watch({"project/dist"});
  folder_.Remove("project/dist");
  Changes();
  folder_.Write("project/dist/a.js");
  while (!Changes().empty()) {
  }
  folder_.Write("unrelated");
  pollfd events = {watcher_->descriptor(), POLLIN, 0};
  EXPECT_EQ(poll(&events, 1, 0), 0);
  EXPECT_EQ(ChangesAfterWriting({"project/dist/a.js"}), Paths{"project/dist/a.js"});
}

TEST_F(WatcherTest, ARelativePathFollowsTheWorkingFolder) {
  folder_.Write("old/src/a.py");
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder_.Path("old"));
  watcher_ = Watcher::Create({"src"}, {}).value();
  folder_.Move("old", "new");
  watcher_->Drain();
  folder_.Write("new/src/a.py", "text");
  const std::vector<WatchedChange> expected{{"src/a.py", false}};
  EXPECT_EQ(watcher_->Drain().changes, expected);
  std::filesystem::current_path(before);
}

TEST_F(WatcherTest, FollowsThePathThroughSavesByRename) {
  folder_.Write("a.py");
  Watch({"a.py"});
  for (int save = 0; save < 3; ++save) {
    folder_.Replace("a.py", "new");
    EXPECT_EQ(Changes(), Paths{"a.py"});
  }
  folder_.Remove("a.py");
  EXPECT_EQ(Changes(), Paths{"a.py"});
  EXPECT_EQ(ChangesAfterWriting({"a.py"}), Paths{"a.py"});
}

TEST_F(WatcherTest, DoesNotReportTheTemporaryOfASave) {
  folder_.Write("src/a.py");
  Watch({"src/"});
  folder_.Write("src/sedXYZ", "new");
  folder_.Move("src/sedXYZ", "src/a.py");
  EXPECT_EQ(Changes(), Paths{"src/a.py"});
}

TEST_F(WatcherTest, SaysWhenAWriteHasEnded) {
  folder_.MakeFolder("bin");
  for (const char* watched : {"bin", "bin/server"}) {
    folder_.Remove("bin/server");
    Watch({watched});
    std::ofstream binary(folder_.Path("bin/server"));
    binary << "half" << std::flush;
    EXPECT_EQ(Changes(), Paths{"bin/server (open)"});
    chmod(folder_.Path("bin/server").c_str(), 0755);
    EXPECT_EQ(Changes(), Paths{"bin/server (open)"});
    binary.close();
    EXPECT_EQ(Changes(), Paths{"bin/server"});
  }
}

TEST_F(WatcherTest, AWriteEndsWhenItsFileLeavesTheTree) {
  folder_.MakeFolder("src/sub");
  Watch({"src"});
  std::ofstream file(folder_.Path("src/sub/a"));
  file << "half" << std::flush;
  EXPECT_EQ(Changes(), Paths{"src/sub/a (open)"});
  folder_.Move("src/sub", "away");
  EXPECT_EQ(Changes(), (Paths{"src/sub", "src/sub/a"}));
  file.close();
  EXPECT_EQ(Changes(), Paths());
}

TEST_F(WatcherTest, FilesThatAreNeverClosedAfterWritingAreNotLeftOpen) {
  folder_.Write("built", "code");
  folder_.MakeFolder("src");
  Watch({"src"});
  ASSERT_EQ(link(folder_.Path("built").c_str(), folder_.Path("src/linked").c_str()), 0);
  close(open(folder_.Path("src/lock").c_str(), O_RDONLY | O_CREAT, 0600));
  ASSERT_EQ(mkfifo(folder_.Path("src/fifo").c_str(), 0600), 0);
  EXPECT_EQ(Changes(), Paths{"src/linked"});
}

TEST_F(WatcherTest, TakesInNewAndRenamedSubfolders) {
  folder_.MakeFolder("src");
  Watch({"src"});
  folder_.MakeFolder("src/empty");
  EXPECT_EQ(Changes(), Paths());
  EXPECT_EQ(ChangesAfterWriting({"src/a/b/c.py"}), Paths{"src/a/b/c.py"});
  folder_.Move("src/a", "src/z");
  EXPECT_EQ(Changes(), (Paths{"src/a", "src/z/b/c.py"}));
  EXPECT_EQ(ChangesAfterWriting({"src/z/b/c.py"}), Paths{"src/z/b/c.py"});
}

TEST_F(WatcherTest, SurvivesAFolderDeletedAndMadeAgain) {
  folder_.Write("dist/lib/a.js");
  Watch({"dist"});
  const size_t watches = KernelWatches();
  for (const bool drain_between : {true, false}) {
    folder_.Remove("dist");
    if (drain_between) {
      EXPECT_TRUE(Changes().contains("dist"));
    }
    EXPECT_TRUE(ChangesAfterWriting({"dist/lib/a.js"}).contains("dist/lib/a.js"));
    EXPECT_EQ(ChangesAfterWriting({"dist/lib/a.js"}), Paths{"dist/lib/a.js"});
  }
  EXPECT_EQ(KernelWatches(), watches);
}

TEST_F(WatcherTest, WaitsForAPathThatDoesNotExistYet) {
  Watch({"target/debug/server"});
  folder_.MakeFolder("target");
  EXPECT_EQ(Changes(), Paths());
  EXPECT_EQ(ChangesAfterWriting({"target/debug/server"}), Paths{"target/debug/server"});
}

TEST_F(WatcherTest, WatchesEveryLinkOnTheWayAndItsTarget) {
  folder_.Write("v1/server");
  folder_.Write("v2/server");
  folder_.Link("current", "v1");
  folder_.MakeFolder("bin");
  folder_.Link("bin/server", "../current/server");
  Watch({"bin/server"});
  EXPECT_EQ(ChangesAfterWriting({"v1/server"}), Paths{"bin/server"});
  folder_.Link("current", folder_.Path("v2"));
  EXPECT_EQ(Changes(), Paths{"bin/server"});
  EXPECT_EQ(ChangesAfterWriting({"v1/server"}), Paths());
  EXPECT_EQ(ChangesAfterWriting({"v2/server"}), Paths{"bin/server"});
}

TEST_F(WatcherTest, FollowsLinksInFoldersButNotInCircles) {
  folder_.Write("shared/lib/a.py");
  folder_.Write("shared/b.py");
  folder_.MakeFolder("src");
  folder_.Link("src/lib", "../shared/lib");
  folder_.Link("src/b.py", "../shared/b.py");
  folder_.Link("src/up", "..");
  folder_.Link("src/loop", "loop");
  folder_.Link("shared/lib/back", "../../src");
  Watch({"src"});
  EXPECT_EQ(ChangesAfterWriting({"shared/lib/a.py", "shared/b.py", "other"}),
            (Paths{"src/lib/a.py", "src/b.py"}));
  folder_.Remove("src/lib");
  EXPECT_EQ(Changes(), Paths{"src/lib"});
  EXPECT_EQ(ChangesAfterWriting({"shared/lib/a.py"}), Paths());
}

TEST_F(WatcherTest, MissesNoFileAfterAnyShuffleOfTheTree) {
  namespace fs = std::filesystem;
  std::mt19937 random(1);
  const auto random_path = [&] {
    std::string path = random() % 4 == 0 ? "outside" : "src";
    for (size_t depth = random() % 4; depth > 0; --depth) path += random() % 2 == 0 ? "/a" : "/b";
    return folder_.Path(path);
  };
  Watch({"src"});
  for (int round = 0; round < 300; ++round) {
    std::error_code impossible;
    for (size_t steps = random() % 8; steps > 0; --steps) {
      const std::string path = random_path();
      const size_t kind = random() % 8;
      if (kind < 3) fs::create_directories(path, impossible);
      if (kind == 3) std::ofstream(path + "/file") << "text";
      if (kind == 4) fs::remove_all(path, impossible);
      if (kind == 5 || kind == 6) fs::rename(path, random_path(), impossible);
      if (kind == 7) fs::create_symlink(random_path(), path, impossible);
    }
    Changes();
    for (fs::recursive_directory_iterator entry(folder_.Path("src"), impossible), end; entry != end;
         ++entry) {
      if (entry->path().filename() != "file") continue;
      const std::string name = entry->path().string().substr(folder_.path().size() + 1);
      ASSERT_TRUE(ChangesAfterWriting({name}).contains(name)) << name << " in round " << round;
    }
  }
}

TEST_F(WatcherTest, SkipsWhatIsNotCode) {
  folder_.Write("src/env/pyvenv.cfg");
  Watch({"src"});
  EXPECT_EQ(ChangesAfterWriting({"src/.git/index", "src/node_modules/a/index.js", "src/env/a.py",
                                 "src/__pycache__/a", "src/.venv/a.py", "src/.a.py.swp", "src/a~",
                                 "src/4913", "src/.#a", "src/#a#", "src/a.py.tmp.12.34",
                                 "src/out.log", "src/a.db", "src/a.db-wal", "src/a.sqlite3"}),
            Paths());
  EXPECT_EQ(ChangesAfterWriting({"src/app.db/log.py"}), Paths{"src/app.db/log.py"});
}

TEST_F(WatcherTest, NeverSkipsANamedPath) {
  folder_.MakeFolder(".git");
  folder_.Write(".gitignore", "dist/\n*.js\nout/*\n");
  folder_.MakeFolder("dist");
  folder_.MakeFolder("out");
  Watch({".", "a.log", "node_modules/lib", "dist", "out"}, {"a.log"});
  const Paths names = {"a.log", "node_modules/lib/a.py", "dist/a.js", "out/a.js"};
  EXPECT_EQ(ChangesAfterWriting(names), names);
}

TEST_F(WatcherTest, ObeysGitignoreFilesUpToTheRepositoryRoot) {
  folder_.Write(".gitignore", "*.py\n");
  folder_.MakeFolder("repo/.git");
  folder_.Write("repo/.gitignore", "*.gen\n/src/out/\n");
  folder_.Write("repo/src/sub/.gitignore", "!keep.gen\nlocal\n");
  Watch({"repo/src"});
  EXPECT_EQ(ChangesAfterWriting({"repo/src/a.py", "repo/src/a.gen", "repo/src/out/a",
                                 "repo/src/local", "repo/src/sub/local", "repo/src/sub/keep.gen"}),
            (Paths{"repo/src/a.py", "repo/src/local", "repo/src/sub/keep.gen"}));
}

TEST_F(WatcherTest, RereadsAChangedGitignore) {
  folder_.MakeFolder(".git");
  folder_.Write("src/out/a");
  Watch({"src"});
  for (const char* gitignore : {".gitignore", "src/.gitignore"}) {
    folder_.Write(gitignore, "out\n");
    EXPECT_EQ(ChangesAfterWriting({"src/out/a"}), Paths());
    folder_.Remove(gitignore);
    EXPECT_EQ(Changes(), Paths());
    EXPECT_EQ(ChangesAfterWriting({"src/out/a"}), Paths{"src/out/a"});
  }
}

TEST_F(WatcherTest, ObeysTheUsersGlobs) {
  folder_.MakeFolder("src");
  Watch({"src"}, {"*.md", "gen/**", "./cache", folder_.Path("src/state.json"), "!schema.db"});
  EXPECT_EQ(ChangesAfterWriting({"src/x/a.md", "src/gen/x/a", "src/cache/a", "src/state.json",
                                 "src/schema.db", "src/x/gen/a"}),
            (Paths{"src/schema.db", "src/x/gen/a"}));
}

TEST_F(WatcherTest, LostEventsCountAsAChangeOfEverything) {
  const int capacity = std::stoi(test::ReadFile("/proc/sys/fs/inotify/max_queued_events"));
  if (capacity > 100000) GTEST_SKIP() << "the event queue is too long to fill";
  folder_.MakeFolder("src");
  Watch({"src"});
  std::ofstream first(folder_.Path("src/a.log"));
  std::ofstream second(folder_.Path("src/b.log"));
  // In turn, since the kernel merges an event with an equal one before it.
  for (int i = 0; i < capacity; ++i) (i % 2 == 0 ? first : second) << '.' << std::flush;
  folder_.Write("src/unseen/a.py");
  const Watcher::Batch batch = watcher_->Drain();
  EXPECT_EQ(batch.changes, (std::vector<WatchedChange>{{folder_.Path("src"), false}}));
  ASSERT_EQ(batch.problems.size(), 1);
  EXPECT_NE(batch.problems[0].find("fs.inotify.max_queued_events"), std::string::npos);
  EXPECT_EQ(ChangesAfterWriting({"src/unseen/a.py"}), Paths{"src/unseen/a.py"});
}

TEST_F(WatcherTest, NamesTheLimitWhenNoInstanceIsLeft) {
  // Our own descriptor limit gives the same error, and takes nothing from other processes.
  rlimit limit = {};
  getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit none = {0, limit.rlim_max};
  setrlimit(RLIMIT_NOFILE, &none);
  const absl::Status status = Watcher::Create({folder_.path()}, {}).status();
  setrlimit(RLIMIT_NOFILE, &limit);
  EXPECT_NE(status.message().find("fs.inotify.max_user_instances"), std::string::npos);
}

TEST_F(WatcherTest, NamesTheLimitWhenNoWatchIsLeft) {
  constexpr int kUnsupported = 77;
  for (int i = 0; i < 20; ++i) folder_.MakeFolder("large/" + std::to_string(i));
  const auto names_the_limit = [](const std::string& text) {
    return text.find("fs.inotify.max_user_watches") != std::string::npos;
  };
  const pid_t child = fork();
  if (child == 0) {
    // A new user namespace has a limit of its own, which binds this child alone.
    if (unshare(CLONE_NEWUSER) != 0 ||
        !(std::ofstream("/proc/sys/user/max_inotify_watches") << 10 << std::flush)) {
      _exit(kUnsupported);
    }
    const absl::Status at_start = Watcher::Create({folder_.Path("large")}, {}).status();
    Watch({"src"});
    folder_.Move("large", "src");
    const std::vector<std::string> later = watcher_->Drain().problems;
    _exit(names_the_limit(at_start.ToString()) && later.size() == 1 && names_the_limit(later[0])
              ? 0
              : 1);
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WEXITSTATUS(status) == kUnsupported) GTEST_SKIP() << "user namespaces are not available";
  EXPECT_EQ(status, 0);
}

TEST_F(WatcherTest, ANamedFileIsFollowedThroughAHardLink) {
  folder_.Write("a.py");
  folder_.MakeFolder("elsewhere");
  std::filesystem::create_hard_link(folder_.Path("a.py"), folder_.Path("elsewhere/b.py"));
  Watch({"a.py"});
  EXPECT_EQ(ChangesAfterWriting({"elsewhere/b.py"}), Paths{"a.py"});
}

TEST_F(WatcherTest, WhatGitTracksIsWatchedWhateverItsRulesSay) {
  folder_.Write("project/.gitignore", "*.gen.py\nlib/\n");
  folder_.Write("project/.git/info/exclude", "mine.py\n");
  folder_.Write("project/.git/index", test::GitIndexOf({"a.gen.py", "lib/b.py", "seed.db"}));
  folder_.Write("project/lib/b.py");
  Watch({"project"}, {"seed.db"});
  EXPECT_EQ(ChangesAfterWriting({"project/a.gen.py", "project/other.gen.py", "project/lib/b.py",
                                 "project/lib/c.py", "project/mine.py", "project/seed.db"}),
            (Paths{"project/a.gen.py", "project/lib/b.py"}));
  folder_.Replace("project/.git/index", test::GitIndexOf({"lib/c.py"}));
  EXPECT_EQ(Changes(), Paths());
  EXPECT_EQ(ChangesAfterWriting({"project/a.gen.py", "project/lib/c.py"}),
            Paths{"project/lib/c.py"});
}

}  // namespace
}  // namespace understudy
