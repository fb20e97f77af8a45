#include "core/rollover/loop_guard.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

using Verdict = LoopGuard::Verdict;

TEST(LoopGuard, StopsAFileThatEveryRolloverWrites) {
  LoopGuard guard;
  Instant now{};
  int rollovers = 0;
  for (Verdict verdict = Verdict::kRollOver; verdict == Verdict::kRollOver && rollovers < 100;
       ++rollovers) {
    guard.OnRolloverBegan(now);
    verdict = guard.OnChange("out.js", now += 100ms);
    guard.OnRolloverEnded(now);
    now += 50ms + guard.pause();
  }
  EXPECT_EQ(rollovers, 6);

  guard.OnRolloverBegan(now);
  EXPECT_EQ(guard.OnChange("out.js", now += 100ms), Verdict::kIgnore);
  EXPECT_EQ(guard.OnChange("source.ts", now), Verdict::kRollOver);
  guard.OnRolloverEnded(now);
  EXPECT_EQ(guard.OnChange("out.js", now + 1min), Verdict::kRollOver) << "a person's edit counts";
}

TEST(LoopGuard, LetsSteadySavesThroughWhateverTheirPace) {
  for (const Duration pace : {100ms, 300ms, 700ms, 1200ms}) {
    LoopGuard guard;
    Instant now{};
    for (; now < Instant(9s); now += pace) {
      ASSERT_EQ(guard.OnChange("server.py", now), Verdict::kRollOver) << pace.count();
      guard.OnRolloverEnded(now);
      if (50ms + guard.pause() < pace) guard.OnRolloverBegan(now);  // It outlasts the next save.
    }
  }
}

TEST(LoopGuard, StopsABuildThatMakesUpANewNameEachTime) {
  LoopGuard guard;
  Instant now{};
  Verdict verdict = Verdict::kRollOver;
  for (int rollover = 0; rollover < 6; ++rollover) {
    ASSERT_EQ(verdict, Verdict::kRollOver);
    guard.OnRolloverBegan(now += 3s);
    verdict = guard.OnChange("out/tmp" + std::to_string(rollover), now += 100ms);
    guard.OnRolloverEnded(now);
  }
  EXPECT_EQ(verdict, Verdict::kEchoesRollovers);
  EXPECT_EQ(guard.OnChange("out/tmp5", now), Verdict::kIgnore);
}

TEST(LoopGuard, NeverStopsAnAgentThatEditsAndCallsByTurns) {
  LoopGuard guard;
  for (Instant now{}; now < Instant(1min); now += 10ms) {
    ASSERT_EQ(guard.OnChange("server.py", now), Verdict::kRollOver);
    ASSERT_EQ(guard.pause(), 0s);
    guard.OnRolloverBegan(now += 50ms);
    guard.OnRolloverEnded(now += 100ms);
    guard.OnToolAnswered();
  }
}

TEST(LoopGuard, AFileThatNeverRestsCountsOnceWhenItDoes) {
  LoopGuard guard;
  Instant now{};
  for (; now < Instant(10s); now += 20ms)
    ASSERT_EQ(guard.OnChange("beat", now), Verdict::kRollOver);
  EXPECT_EQ(guard.OnChange("beat", now), Verdict::kRestless);
  EXPECT_EQ(guard.OnChange("beat", now += 20ms), Verdict::kIgnore);
  EXPECT_EQ(guard.TakeRested(now + 1s), std::nullopt);
  EXPECT_EQ(guard.TakeRested(guard.deadline().value()), "beat");
  EXPECT_EQ(guard.deadline(), std::nullopt);
}

TEST(LoopGuard, IgnoresAFileThatThreeCallsInARowWrite) {
  LoopGuard guard;
  Instant now{};
  Arrival call{};
  for (const Verdict verdict :
       {Verdict::kRollOver, Verdict::kRollOver, Verdict::kFollowsCalls, Verdict::kIgnore}) {
    EXPECT_EQ(guard.OnChange("store.json", now += 2s, Increment(call)), verdict);
    guard.OnToolAnswered();
  }
  EXPECT_EQ(guard.OnChange("store.json", now + 2s), Verdict::kRollOver) << "a person's edit counts";
}

TEST(LoopGuard, LetsSavesThroughThatOnlyHappenToFallInCalls) {
  LoopGuard guard;
  Instant now{};
  for (uint64_t round = 1; round <= 10; ++round) {
    EXPECT_EQ(guard.OnChange("during one long call", now += 2s, Arrival{1}), Verdict::kRollOver);
    if (round % 2 == 0) {
      EXPECT_EQ(guard.OnChange("during every other call", now, Arrival{round}), Verdict::kRollOver);
    }
    guard.OnToolAnswered();
  }
}

}  // namespace
}  // namespace understudy
