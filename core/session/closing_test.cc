#include "core/session/closing.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

TEST(ClosingTest, AnAbortEndsTheWaitForDelivery) {
  Closing ending;
  ending.Begin(Instant(40s));
  ending.Abort(1, Instant(2s));
  EXPECT_EQ(ending.deadline(), Instant(2s));
}

TEST(ClosingTest, ALateAbortChangesOnlyTheStatus) {
  Closing ending;
  ending.Begin(Instant());
  ending.StopWorkers();
  ending.Abort(127, Instant());
  EXPECT_TRUE(ending.stopping());
  EXPECT_EQ(ending.Exit(), 127);
}

TEST(ClosingTest, DoesNotExitBeforeTheWorkersAreStopped) {
  Closing ending;
  ending.Begin(Instant());
  EXPECT_THROW(ending.Exit(), std::logic_error);
}

}  // namespace
}  // namespace understudy
