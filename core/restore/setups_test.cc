#include "core/restore/setups.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

Frame CallWith(std::string_view tool, std::string_view arguments) {
  return Reread(
      SharedText(Cat(R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":")", tool,
                     R"(","arguments":)", arguments, "}}")));
}

TEST(GistTest, KnowsACallAgainWhateverTheOrderAndSpacingOfItsArguments) {
  const Gist call = Gist::Of(CallWith("a", R"({"x":1,"y":2})"));
  EXPECT_EQ(call, Gist::Of(CallWith("a", R"({"y": 2, "x": 1})")));
  EXPECT_NE(call, Gist::Of(CallWith("a", R"({"x":1,"y":3})")));
  EXPECT_NE(call, Gist::Of(CallWith("b", R"({"x":1,"y":2})")));
}

TEST(SetupsTest, KeepsTheLastCallsButANamedSetupLongest) {
  Setups setups;
  setups.Record(CallWith("login", "{}"), {.sign = understudy::Setup::Sign::kNamed}, true);
  for (int number = 0; number < 100; ++number) {
    setups.Record(CallWith("run", Cat(R"({"n":)", number, "}")),
                  {.sign = understudy::Setup::Sign::kUnexcused}, true);
  }
  const LostSetups lost = setups.Lose([](const std::string&, bool) { return true; });
  ASSERT_EQ(lost.calls.size(), Setups::kMostCalls);
  EXPECT_EQ(lost.calls.front().tool, "login");
  EXPECT_EQ(lost.calls.back().arguments, R"({"n":99})");
  EXPECT_FALSE(lost.exact);
}

}  // namespace
}  // namespace understudy
