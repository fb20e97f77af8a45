#include "core/base/units.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

TEST(Units, ReadsDurationsAsPeopleWriteThem) {
  EXPECT_EQ(ParseDuration("500ms"), 500ms);
  EXPECT_EQ(ParseDuration(" 1.5 s"), 1500ms);
  EXPECT_EQ(ParseDuration("5m"), 5min);
  EXPECT_EQ(ParseDuration("1d"), 24h);
  EXPECT_EQ(ParseDuration("1M"), std::nullopt);
  EXPECT_EQ(ParseDuration("0"), 0s);
}

TEST(Units, RefusesWhatIsNoDuration) {
  for (const char* text :
       {"", "10", "-1s", "s", "nans", "infs", "1e3s", "99999999h", "5 parsecs"}) {
    EXPECT_EQ(ParseDuration(text), std::nullopt) << text;
  }
}

TEST(Units, ReadsSizes) {
  EXPECT_EQ(ParseSize("64MiB"), Mebibytes(64));
  EXPECT_EQ(ParseSize("10kB"), ByteCount{10'000});
  EXPECT_EQ(ParseSize("1G"), Mebibytes(1024));
  EXPECT_EQ(ParseSize("4096"), Kibibytes(4));
  EXPECT_EQ(ParseSize("lots"), std::nullopt);
}

TEST(Units, SpellsTheShortestExactForm) {
  EXPECT_EQ(Spell(120s), "2m");
  EXPECT_EQ(Spell(1500ms), "1500ms");
  EXPECT_EQ(Spell(Mebibytes(64)), "64MiB");
  EXPECT_EQ(Spell(ByteCount{1000}), "1000B");
}

}  // namespace
}  // namespace understudy
