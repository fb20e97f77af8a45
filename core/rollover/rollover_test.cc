#include "core/rollover/rollover.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

class RolloverTest : public testing::Test {
 protected:
  RolloverTest() { attempt_.Restart(Instant()); }

  Rollover attempt_;
};

TEST_F(RolloverTest, AChangeIsNewOnlyOnceTheLastOneHasBegunToLoad) {
  EXPECT_FALSE(attempt_.Restart(Instant()));
  attempt_.Build();
  EXPECT_TRUE(attempt_.Restart(Instant()));
  EXPECT_FALSE(attempt_.Restart(Instant()));
  EXPECT_TRUE(attempt_.in<rollover::Building>());
}

TEST_F(RolloverTest, AFileThatIsStillOpenProlongsTheDebounce) {
  attempt_.OnFileChanged("a", /*still_open=*/true, Instant(), 50ms);
  attempt_.OnFileChanged("b", /*still_open=*/false, Instant(), 50ms);
  EXPECT_FALSE(attempt_.EndDebounce(Instant(1s)));
  attempt_.OnFileChanged("a", /*still_open=*/false, Instant(1s), 50ms);
  EXPECT_EQ(attempt_.deadline(/*has_active_worker=*/true), Instant(1050ms));
}

TEST_F(RolloverTest, NewCodeMustBeProvedAgain) {
  attempt_.Wait();
  attempt_.OnProved();
  attempt_.Restart(Instant());
  EXPECT_FALSE(attempt_.proved());
}

TEST_F(RolloverTest, DoesNotSwitchWithoutADrain) {
  attempt_.Wait();
  attempt_.Start();
  EXPECT_THROW(attempt_.Switch(), std::logic_error);
}

TEST_F(RolloverTest, EndsOnlyWhenEveryRequestIsAnsweredAndThenForgetsThem) {
  attempt_.OnRequested(Ticket{1}, /*force=*/true);
  EXPECT_THROW(attempt_.End(), std::logic_error);
  attempt_.TakeTickets();
  attempt_.End();
  EXPECT_FALSE(attempt_.forced());
  EXPECT_THROW(attempt_.HoldForSave({}), std::logic_error);
}

}  // namespace
}  // namespace understudy
