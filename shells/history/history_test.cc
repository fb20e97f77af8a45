#include "shells/history/history.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

History::Entry Output(const char* lines) { return {std::nullopt, WorkerId{1}, SharedText(lines)}; }

TEST(History, ASlowReaderCanCountTheLinesThatItLost) {
  History history(/*max_entries=*/2, Kibibytes(1));
  history.Add(Output("1\n2\n3\n"));
  history.Add(Output("4\n"));
  history.Add(Output("5\n6\n"));
  const std::vector<History::Entry> entries = history.Read(1, 0s).value();
  ASSERT_EQ(entries.size(), 2U);
  EXPECT_EQ(entries[0].first_line, 4U);
  EXPECT_EQ(history.end(), 7U);
}

TEST(History, IsBoundedByBytesToo) {
  History history(/*max_entries=*/100, ByteCount{10});
  for (int i = 0; i < 5; ++i) history.Add(Output("four\n"));
  EXPECT_EQ(history.begin(), 4U);
}

TEST(History, AClosedOneIsStillReadToItsEnd) {
  History history(/*max_entries=*/2, Kibibytes(1));
  history.Add(Output("last\n"));
  history.Close();
  EXPECT_EQ(history.Read(1, 1h).value().size(), 1U);
  EXPECT_EQ(history.Read(2, 1h), std::nullopt);
}

}  // namespace
}  // namespace understudy
