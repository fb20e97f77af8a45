#include "shells/channel/publisher.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <set>

#include "shells/channel/channel.h"
#include "shells/platform/files.h"
#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

absl::Status Accept(const Release& /*release*/) { return absl::OkStatus(); }

class PublisherTest : public ::testing::Test {
 protected:
  PublishRequest RequestFor(const std::string& version) {
    PublishRequest request;
    request.channel = channel_;
    request.executable = folder_.WriteProgram("my server " + version, version);
    request.arguments = {version};
    return request;
  }

  Release PublishVersion(const std::string& version) {
    return Publish(RequestFor(version), Accept).value();
  }

  std::string CurrentVersion() { return ReadChannel(channel_).value().arguments.at(0); }

  // Runs `work` in a child process, and returns its id.
  static pid_t Fork(const std::function<bool()>& work) {
    const pid_t child = fork();
    if (child == 0) _exit(work() ? 0 : 1);
    return child;
  }

  static int Reap(pid_t child) {
    int status = 0;
    waitpid(child, &status, 0);
    return status;
  }

  test::TempFolder folder_;
  const std::string channel_ = folder_.Path("new/folder/stable.json");
};

TEST_F(PublisherTest, FreezesACopyAndKeepsTheName) {
  const Release first = PublishVersion("v1");
  EXPECT_EQ(first.server, "my-server-v1");
  folder_.Write("my server v1", "edited");
  EXPECT_EQ(ReadChannel(channel_).value(), first);
  EXPECT_EQ(test::ReadFile(first.executable), "v1");
  EXPECT_EQ(PublishVersion("v2").server, "my-server-v1");
}

TEST_F(PublisherTest, ProvesTheCopyBeforeAnyoneSeesIt) {
  PublishVersion("v1");
  std::string copy;
  const absl::StatusOr<Release> refused = Publish(RequestFor("v2"), [&](const Release& release) {
    copy = release.executable;
    EXPECT_EQ(test::ReadFile(copy), "v2");
    EXPECT_EQ(CurrentVersion(), "v1");
    return absl::UnavailableError("it crashed");
  });
  EXPECT_EQ(refused.status(), absl::UnavailableError("it crashed"));
  EXPECT_EQ(CurrentVersion(), "v1");
  EXPECT_NE(access(FolderOf(copy).c_str(), F_OK), 0);
}

TEST_F(PublisherTest, WorksUnderAnyUmask) {
  for (const mode_t mask : {0777U, 0U}) {
    const PublishRequest request = RequestFor("v1");
    const mode_t before = umask(mask);
    const absl::Status status = Publish(request, Accept).status();
    umask(before);
    EXPECT_TRUE(status.ok()) << status;
    EXPECT_EQ(CurrentVersion(), "v1");
  }
}

TEST_F(PublisherTest, SearchesThePath) {
  PublishRequest request = RequestFor("v1");
  request.executable = "sh";
  EXPECT_EQ(NameOf(Publish(request, Accept).value().executable), "sh");
  request.executable = "no-such-program";
  EXPECT_NE(Publish(request, Accept).status().message().find("PATH"), std::string::npos);
}

TEST_F(PublisherTest, RefusesBadRequests) {
  PublishRequest request = RequestFor("v1");
  request.name = "two words";
  EXPECT_FALSE(Publish(request, Accept).ok());
  request = RequestFor("v1");
  request.executable = folder_.Write("plain");
  EXPECT_FALSE(Publish(request, Accept).ok());
  request = RequestFor("v1");
  request.epochs = Epochs{{1}, 2};
  EXPECT_FALSE(Publish(request, Accept).ok());
  request = RequestFor("v1");
  request.channel = folder_.Write("package.json", "{}");
  EXPECT_FALSE(Publish(request, Accept).ok());
  EXPECT_EQ(folder_.Read("package.json"), "{}");
}

TEST_F(PublisherTest, MovesOnlyBetweenCompatibleReleases) {
  PublishRequest request = RequestFor("v1");
  request.epochs = Epochs{{1}, 1};
  ASSERT_TRUE(Publish(request, Accept).ok());
  EXPECT_FALSE(Publish(RequestFor("stateless"), Accept).ok());
  request.epochs = Epochs{{2}, 2};
  EXPECT_FALSE(Publish(request, Accept).ok());
  request.epochs = Epochs{{1, 2}, 2};
  ASSERT_TRUE(Publish(request, Accept).ok());
  EXPECT_NE(Rollback(channel_).status().message().find("epoch 2"), std::string::npos);
}

TEST_F(PublisherTest, RollbackWalksBackThroughWhatWasCurrent) {
  EXPECT_FALSE(Rollback(channel_).ok());
  for (const char* version : {"v1", "v2", "v3"}) PublishVersion(version);
  EXPECT_EQ(Rollback(channel_).value().arguments.at(0), "v2");
  PublishVersion("v4");
  for (const char* version : {"v2", "v1"}) {
    ASSERT_TRUE(Rollback(channel_).ok());
    EXPECT_EQ(CurrentVersion(), version);
  }
  EXPECT_FALSE(Rollback(channel_).ok());
  EXPECT_EQ(CurrentVersion(), "v1");
}

TEST_F(PublisherTest, RollbackLeavesADamagedReleaseButEntersNone) {
  unlink(PublishVersion("v1").executable.c_str());
  PublishVersion("v2");
  unlink(PublishVersion("v3").executable.c_str());
  EXPECT_TRUE(Rollback(channel_).ok());
  EXPECT_FALSE(Rollback(channel_).ok());
  EXPECT_EQ(CurrentVersion(), "v2");
}

TEST_F(PublisherTest, ConcurrentPublicationsAllEnterTheHistory) {
  PublishVersion("first");
  std::vector<pid_t> children;
  for (const char* version : {"a", "b", "c", "d", "e", "f"}) {
    children.push_back(Fork([&] { return Publish(RequestFor(version), Accept).ok(); }));
  }
  for (const pid_t child : children) EXPECT_EQ(Reap(child), 0);
  std::set<std::string> history = {CurrentVersion()};
  while (Rollback(channel_).ok()) history.insert(CurrentVersion());
  EXPECT_EQ(history.size(), children.size() + 1);
}

TEST_F(PublisherTest, AKilledPublisherLeavesAValidChannel) {
  PublishVersion("v1");
  const PublishRequest request = RequestFor("v2");
  // The delay only varies where the kill lands; every outcome must be valid.
  for (useconds_t delay = 0; delay < 20000; delay += 500) {
    const pid_t child = Fork([&] {
      while (Publish(request, Accept).ok()) {
      }
      return false;
    });
    usleep(delay);
    kill(child, SIGKILL);
    EXPECT_TRUE(WIFSIGNALED(Reap(child)));
    ASSERT_TRUE(ReadChannel(channel_).ok());
  }
  PublishVersion("v3");
  EXPECT_EQ(CurrentVersion(), "v3");
}

}  // namespace
}  // namespace understudy
