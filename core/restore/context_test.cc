#include "core/restore/context.h"

#include <gtest/gtest.h>

#include "core/base/text.h"

namespace understudy {
namespace {

bool NoneIsDeclared(const std::string&) { return false; }

TEST(ContextTest, OnlyACallThatBeginsBySettingAllThatWasLostIsARemedy) {
  Context context;
  context.OnSet({{{"query", "USE"}}, 1});
  ASSERT_TRUE(context.OnWorkerReplaced(NoneIsDeclared));
  EXPECT_FALSE(context.TrySetAgain({{{"query", "USE"}}, 0}, {}));
  EXPECT_TRUE(context.TrySetAgain({{{"query", "USE"}}, 1}, {Arrival{5}, {}}));
  context.OnSucceeded(Arrival{4});
  EXPECT_TRUE(context.lost());
  context.OnSucceeded(Arrival{5});
  EXPECT_FALSE(context.lost());
}

TEST(ContextTest, PastItsLimitNoCallCanSetItAllAgain) {
  understudy::Setup setup;
  for (; setup.leading < 65; ++setup.leading)
    setup.settings.push_back({"set", Cat("=", setup.leading)});
  Context context;
  context.OnSet(setup);
  context.OnWorkerReplaced(NoneIsDeclared);
  EXPECT_FALSE(context.TrySetAgain(setup, {}));
  EXPECT_EQ(context.DescribeLoss(), "others, set");
}

}  // namespace
}  // namespace understudy
