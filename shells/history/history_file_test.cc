#include "shells/history/history_file.h"

#include <gtest/gtest.h>

#include <filesystem>

#include "core/base/text.h"
#include "shells/history/messages.h"
#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

using namespace std::string_literals;

class HistoryFileTest : public testing::Test {
 protected:
  static v1::HistoryRecord Record(int pid, const std::string& text) {
    v1::HistoryRecord record;
    record.mutable_status()->set_pid(pid);
    record.add_log()->set_text(text);
    return record;
  }

  std::vector<std::string> Ended() { return EndedHistories(folder_.path()); }

  test::TempFolder folder_;
};

TEST_F(HistoryFileTest, FormatOneReadsAsItWasWritten) {
  // A status with a name and a pid, and one line of worker 1.
  const std::string path = folder_.Write(
      "1-7.understudy-history",
      "understudy history 1\n\x15\x0a\x05\x0a\x01n\x10\x07\x1a\x0c\x08\x05\x18\x01\x22\x04oops\x28\x01"s);
  const v1::HistoryRecord history = ReadHistory(path).value();
  EXPECT_EQ(history.status().name(), "n");
  EXPECT_EQ(history.status().pid(), 7);
  const History::Entry line = DecodeEntry(history.log(0));
  EXPECT_EQ(line.text.view(), "oops");
  EXPECT_EQ(line.worker, WorkerId{1});
}

TEST_F(HistoryFileTest, AnExitThatCouldNotBeWrittenIsNoKill) {
  {
    HistoryFile file(folder_.path());
    v1::HistoryRecord record = Record(1, "line\n");
    record.mutable_status()->mutable_ending()->set_killed(true);
    ASSERT_TRUE(file.Write(record, /*whole=*/true).ok());
    file.NoteExit(3);
  }
  const v1::Status status = ReadHistory(Ended().at(0)).value().status();
  EXPECT_FALSE(status.ending().killed());
  EXPECT_EQ(status.ending().exit_status(), 3);
}

TEST_F(HistoryFileTest, RecordsAddUpUntilOneIsCutOff) {
  {
    HistoryFile file(folder_.path());
    for (int pid = 1; pid <= 3; ++pid)
      ASSERT_TRUE(file.Write(Record(pid, "line\n"), file.needs_whole()).ok());
    EXPECT_TRUE(Ended().empty());
  }
  const std::string path = Ended().at(0);
  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 1);
  const v1::HistoryRecord history = ReadHistory(path).value();
  EXPECT_EQ(history.status().pid(), 2);
  EXPECT_EQ(history.log_size(), 2);
}

TEST_F(HistoryFileTest, ADamagedOrLaterFileIsNamed) {
  EXPECT_TRUE(
      absl::IsDataLoss(ReadHistory(folder_.Write("a", "understudy history 1\n\x05junk")).status()));
  EXPECT_TRUE(absl::IsFailedPrecondition(
      ReadHistory(folder_.Write("b", "understudy history 2\n")).status()));
}

TEST_F(HistoryFileTest, TheOldAndWhatExceedsTheQuotaAreRemoved) {
  const auto now = std::filesystem::file_time_type::clock::now();
  const auto leave = [&](int number, uintmax_t size, std::chrono::hours age) {
    const std::string path = folder_.Write(Cat(number, "-1.understudy-history"));
    std::filesystem::resize_file(path, size);
    std::filesystem::last_write_time(path, now - age);
  };
  leave(1, 1, 15 * 24h);
  leave(2, 1, 13 * 24h);
  EXPECT_EQ(Ended(), std::vector{folder_.Path("2-1.understudy-history")});
  for (int number = 10; number < 99; ++number) leave(number, 1 << 20, 99h - number * 1h);
  EXPECT_LE(Ended().size(), 64);
  EXPECT_EQ(Ended().back(), folder_.Path("98-1.understudy-history"));
}

TEST_F(HistoryFileTest, ARunningInstancesFileOutlastsNewerOnesThatHaveEnded) {
  HistoryFile file(folder_.path());
  ASSERT_TRUE(file.Write(Record(1, "line\n"), /*whole=*/true).ok());
  const std::filesystem::path path = *std::filesystem::directory_iterator(folder_.path());
  std::filesystem::last_write_time(path, std::filesystem::file_time_type::clock::now() - 15 * 24h);
  for (int number = 10; number < 99; ++number)
    std::filesystem::resize_file(folder_.Write(Cat(number, "-1.understudy-history")), 1 << 20);
  EXPECT_LE(Ended().size(), 64);
  ASSERT_TRUE(std::filesystem::remove(path));

  EXPECT_TRUE(absl::IsAborted(file.Write(Record(1, "more\n"), /*whole=*/false)));
  EXPECT_TRUE(file.needs_whole());
}

}  // namespace
}  // namespace understudy
