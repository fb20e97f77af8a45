#include "core/restore/restore_log.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

Frame CallWithId(int id) {
  const Line line = Decoder(Decoder::Source::kClient)
                        .Decode(Cat(R"({"jsonrpc":"2.0","method":"tools/call","id":)", id, "}"));
  return std::get<Frame>(line.content);
}

std::string Plan(const RestoreLog& log) {
  log.CheckInvariants();
  std::string ids;
  for (const RestoreLog::Entry& entry : log.After({})) ids += entry.request->id_text.text();
  return ids;
}

TEST(RestoreLogTest, SettingsGoFirstAndAReplacedEntryLast) {
  RestoreLog log;
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kJournal, "a", CallWithId(1)));
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kJournal, "b", CallWithId(2)));
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kJournal, "a", CallWithId(3)));
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kLogLevel, "", CallWithId(4)));
  EXPECT_EQ(Plan(log), "423");
}

TEST(RestoreLogTest, TheJournalIsCutAtTheSecondCasualtyInARow) {
  RestoreLog log;
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kJournal, "a", CallWithId(1)));
  ASSERT_TRUE(log.Record(RestoreLog::Kind::kJournal, "b", CallWithId(2)));
  EXPECT_FALSE(log.OnCasualty(log.latest()));
  log.OnRestored();
  EXPECT_FALSE(log.OnCasualty(log.latest()));
  EXPECT_TRUE(log.OnCasualty(log.latest()));
  EXPECT_EQ(Plan(log), "1");
}

}  // namespace
}  // namespace understudy
