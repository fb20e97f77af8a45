#include "shells/process/file_activity.h"

#include <gtest/gtest.h>
#include <poll.h>
#include <unistd.h>

#include <array>

#include "shells/process/child.h"
#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

// A shell that runs each line that it is sent.
class FileActivityTest : public testing::Test {
 protected:
  bool WritesFile(const std::string& command) {
    activity_.WroteFile(shell_.tree(), shell_.pipes(), taken_);
    const std::string line = command + "; echo\n";
    EXPECT_EQ(write(shell_.pipes().input.get(), line.data(), line.size()), line.size());
    pollfd output{shell_.pipes().output.get(), POLLIN, 0};
    std::array<char, 1> newline{};
    EXPECT_EQ(poll(&output, 1, -1), 1);
    taken_ += {static_cast<uint64_t>(read(output.fd, newline.data(), 1))};
    return activity_.WroteFile(shell_.tree(), shell_.pipes(), taken_);
  }

  test::TempFolder folder_;

 private:
  Reaper reaper_ = Reaper::Start({}).value();
  Child shell_ =
      Child::Spawn({{"/bin/sh"}, ChildEnvironment({})}, reaper_, ChildRole::kWorker).value();
  FileActivity activity_;
  ByteCount taken_;
};

TEST_F(FileActivityTest, PrintingIsNotWriting) { EXPECT_FALSE(WritesFile("echo busy, busy >&2")); }

TEST_F(FileActivityTest, NorAreWritesOfTheSizeOfAWakeUp) {
  EXPECT_FALSE(WritesFile("echo 1234567 >/dev/null; echo 1234567 >/dev/null"));
}

TEST_F(FileActivityTest, AFileCountsThoughItWasClosedAgain) {
  EXPECT_TRUE(WritesFile("echo saved >" + folder_.Path("file")));
}

TEST_F(FileActivityTest, SoDoesThatOfAHelperInAnotherSession) {
  EXPECT_TRUE(WritesFile("setsid sh -c 'echo saved' >" + folder_.Path("file")));
}

}  // namespace
}  // namespace understudy
