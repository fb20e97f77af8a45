#include "shells/channel/channel.h"

#include <gtest/gtest.h>
#include <sys/stat.h>
#include <unistd.h>

#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

// A channel written out as libmcp would, without the publisher.
class ChannelTest : public ::testing::Test {
 protected:
  ChannelTest() {
    folder_.WriteProgram(executable_, "abc");
    WriteManifest(manifest_, executable_);
    PointAt(manifest_);
  }

  void WriteManifest(const std::string& name, const std::string& executable) {
    folder_.Write(name, R"({"schema":1,"server":"s","generation":")" + generation_ +
                            R"(","binary_sha256":)"
                            R"("ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad",)"
                            R"("executable":")" +
                            folder_.Path(executable) +
                            R"(","arguments":[],"state":{"mode":"stateless"}})");
  }

  void PointAt(const std::string& manifest) {
    folder_.Write(pointer_, R"({"schema":1,"manifest":")" + folder_.Path(manifest) + "\"}");
  }

  void SetMode(const std::string& name, mode_t mode) { chmod(folder_.Path(name).c_str(), mode); }

  absl::StatusOr<Release> Read() { return ReadChannel(folder_.Path(pointer_)); }

  void ExpectRefusal(const std::string& file, const std::string& cause) {
    const std::string message(Read().status().message());
    EXPECT_NE(message.find(folder_.Path(file)), std::string::npos) << message;
    EXPECT_NE(message.find(cause), std::string::npos) << message;
  }

  test::TempFolder folder_;
  const std::string generation_ = std::string(64, 'a');
  const std::string pointer_ = "stable.json";
  const std::string manifest_ = "releases/" + generation_ + "/manifest.json";
  const std::string executable_ = "releases/" + generation_ + "/server";
};

TEST_F(ChannelTest, ReadsAValidChannelEvenThroughALinkedFolder) {
  EXPECT_EQ(Read().value().executable, folder_.Path(executable_));
  folder_.Link("alias", ".");
  EXPECT_EQ(ReadChannel(folder_.Path("alias/stable.json")).value().generation, generation_);
}

TEST_F(ChannelTest, RefusesFilesThatAreMissingOrNotRegular) {
  for (const std::string& file : {executable_, manifest_, pointer_}) {
    folder_.Remove(file);
    ExpectRefusal(file, "No such file");
    mkfifo(folder_.Path(file).c_str(), 0600);
    ExpectRefusal(file, "not a regular file");
  }
}

TEST_F(ChannelTest, RefusesFilesThatOthersCanWrite) {
  for (const std::string& file : {executable_, manifest_, pointer_}) {
    for (const mode_t mode : {0720U, 0702U}) {
      SetMode(file, mode);
      ExpectRefusal(file, "writable by others");
    }
  }
}

TEST_F(ChannelTest, RefusesFilesOfAnotherUser) {
  for (const std::string& file : {executable_, manifest_, pointer_}) {
    if (chown(folder_.Path(file).c_str(), geteuid() + 1, getegid()) != 0) {
      GTEST_SKIP() << "only root can give a file away";
    }
    ExpectRefusal(file, "is owned by user");
  }
}

TEST_F(ChannelTest, RefusesALinkAsPointerOrExecutable) {
  for (const std::string& file : {executable_, pointer_}) {
    folder_.Move(file, file + ".real");
    folder_.Link(file, folder_.Path(file + ".real"));
    ExpectRefusal(file, "symbolic link");
  }
}

TEST_F(ChannelTest, RefusesAnExecutableOfTheWrongMode) {
  SetMode(executable_, 0600);
  ExpectRefusal(executable_, "not executable");
  SetMode(executable_, 04700);
  ExpectRefusal(executable_, "setuid");
}

TEST_F(ChannelTest, RefusesFilesOutOfPlace) {
  folder_.WriteProgram("server", "abc");
  WriteManifest(manifest_, "server");
  ExpectRefusal("server", "not directly in");
  WriteManifest("releases/other/manifest.json", executable_);
  PointAt("releases/other/manifest.json");
  ExpectRefusal("releases/other/manifest.json", "named after its generation");
  WriteManifest("releases-2/" + generation_ + "/manifest.json", executable_);
  folder_.Link(manifest_, folder_.Path("releases-2/" + generation_ + "/manifest.json"));
  PointAt(manifest_);
  ExpectRefusal("releases-2", "lies outside");
}

TEST_F(ChannelTest, RefusesMalformedAndOversizedText) {
  folder_.Write(manifest_, "{");
  ExpectRefusal(manifest_, "not a JSON object");
  folder_.Write(pointer_, folder_.Read(pointer_) + std::string(8192, ' '));
  ExpectRefusal(pointer_, "8192 bytes");
}

TEST_F(ChannelTest, NoticesAnExecutableThatChangedLater) {
  const Release release = Read().value();
  EXPECT_TRUE(VerifyExecutable(release).ok());
  folder_.Write(executable_, "abd");
  EXPECT_FALSE(VerifyExecutable(release).ok());
  ExpectRefusal(executable_, "SHA-256");
}

}  // namespace
}  // namespace understudy
