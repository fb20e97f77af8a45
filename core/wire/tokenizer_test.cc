#include "core/wire/tokenizer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "core/wire/bytes.h"

namespace understudy {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

class TokenizerTest : public ::testing::Test {
 protected:
  std::vector<uint32_t> Starts(std::string_view text) {
    ByteBuffer bytes(text);
    bytes.Seal();
    const std::span<const uint32_t> starts = tokenizer_.Starts(bytes.view());
    return {starts.begin(), starts.end()};
  }

  void Shrink() { tokenizer_.Shrink(); }

 private:
  Tokenizer tokenizer_;
};

TEST_F(TokenizerTest, FindsPunctuationStringsAndWords) {
  EXPECT_THAT(Starts(R"( {"a": [1e400, NaN]} )"), ElementsAre(1, 2, 5, 7, 8, 13, 15, 18, 19, 21));
}

TEST_F(TokenizerTest, LooksPastWhatAStringHolds) {
  EXPECT_THAT(Starts(R"(["{,\"", "\\"])"), ElementsAre(0, 1, 7, 9, 13, 14));
}

TEST_F(TokenizerTest, StartsATokenAfterAStringButNotAtAQuoteWithinAWord) {
  EXPECT_THAT(Starts(R"("a"b)"), ElementsAre(0, 3, 4));
  EXPECT_THAT(Starts(R"(a"b")"), ElementsAre(0, 4));
}

TEST_F(TokenizerTest, FindsNothingInTextThatCannotBeJson) {
  EXPECT_THAT(Starts(""), IsEmpty());
  EXPECT_THAT(Starts(" \t"), IsEmpty());
  EXPECT_THAT(Starts(R"({"a)"), IsEmpty());
  EXPECT_THAT(Starts("[\"\t\"]"), IsEmpty());
  EXPECT_THAT(Starts("[\"\xff\"]"), IsEmpty());
}

TEST_F(TokenizerTest, GrowsForATextOfNothingButTokensAndWorksOnAfterShrinking) {
  constexpr size_t kSize = size_t{2} * 1024 * 1024;
  EXPECT_THAT(Starts("1"), ElementsAre(0, 1));
  const std::vector<uint32_t> starts = Starts(std::string(kSize, '['));
  ASSERT_EQ(starts.size(), kSize + 1);
  EXPECT_EQ(starts.back(), kSize);
  Shrink();
  EXPECT_THAT(Starts("[]"), ElementsAre(0, 1, 2));
}

}  // namespace
}  // namespace understudy
