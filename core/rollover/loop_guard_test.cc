#include "core/rollover/loop_guard.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

using Verdict = LoopGuard::Verdict;

TEST(LoopGuard, StopsAFileThatEveryReloadWrites) {
  LoopGuard guard;
  Instant now{};
  int reloads = 0;
  for (Verdict verdict = Verdict::kReload; verdict == Verdict::kReload && reloads < 100;
       ++reloads) {
    guard.OnReloadBegan(now);
    verdict = guard.OnChange("out.js", now += 100ms);
    guard.OnReloadEnded(now);
    now += 50ms + guard.pause();
  }
  EXPECT_EQ(reloads, 6);

  guard.OnReloadBegan(now);
  EXPECT_EQ(guard.OnChange("out.js", now += 100ms), Verdict::kIgnore);
  EXPECT_EQ(guard.OnChange("source.ts", now), Verdict::kReload);
  guard.OnReloadEnded(now);
  EXPECT_EQ(guard.OnChange("out.js", now + 1min), Verdict::kReload) << "a person's edit counts";
}

TEST(LoopGuard, LetsSteadySavesThroughWhateverTheirPace) {
  for (const Duration pace : {100ms, 300ms, 700ms, 1200ms}) {
    LoopGuard guard;
    Instant now{};
    for (; now < Instant(9s); now += pace) {
      ASSERT_EQ(guard.OnChange("server.py", now), Verdict::kReload) << pace.count();
      guard.OnReloadEnded(now);
      if (50ms + guard.pause() < pace) guard.OnReloadBegan(now);  // It outlasts the next save.
    }
  }
}

TEST(LoopGuard, StopsABuildThatMakesUpANewNameEachTime) {
  LoopGuard guard;
  Instant now{};
  Verdict verdict = Verdict::kReload;
  for (int reload = 0; reload < 6; ++reload) {
    ASSERT_EQ(verdict, Verdict::kReload);
    guard.OnReloadBegan(now += 3s);
    verdict = guard.OnChange("out/tmp" + std::to_string(reload), now += 100ms);
    guard.OnReloadEnded(now);
  }
  EXPECT_EQ(verdict, Verdict::kEchoesReloads);
  EXPECT_EQ(guard.OnChange("out/tmp5", now), Verdict::kIgnore);
}

TEST(LoopGuard, NeverStopsAnAgentThatEditsAndCallsByTurns) {
  LoopGuard guard;
  for (Instant now{}; now < Instant(1min); now += 10ms) {
    ASSERT_EQ(guard.OnChange("server.py", now), Verdict::kReload);
    ASSERT_EQ(guard.pause(), 0s);
    guard.OnReloadBegan(now += 50ms);
    guard.OnReloadEnded(now += 100ms);
    guard.OnToolAnswered();
  }
}

TEST(LoopGuard, AFileThatNeverRestsCountsOnceWhenItDoes) {
  LoopGuard guard;
  Instant now{};
  for (; now < Instant(10s); now += 20ms) ASSERT_EQ(guard.OnChange("beat", now), Verdict::kReload);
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
       {Verdict::kReload, Verdict::kReload, Verdict::kFollowsCalls, Verdict::kIgnore}) {
    EXPECT_EQ(guard.OnChange("store.json", now += 2s, Increment(call)), verdict);
    guard.OnToolAnswered();
  }
  EXPECT_EQ(guard.OnChange("store.json", now + 2s), Verdict::kReload) << "a person's edit counts";
}

TEST(LoopGuard, LetsSavesThroughThatOnlyHappenToFallInCalls) {
  LoopGuard guard;
  Instant now{};
  for (uint64_t round = 1; round <= 10; ++round) {
    EXPECT_EQ(guard.OnChange("during one long call", now += 2s, Arrival{1}), Verdict::kReload);
    if (round % 2 == 0) {
      EXPECT_EQ(guard.OnChange("during every other call", now, Arrival{round}), Verdict::kReload);
    }
    guard.OnToolAnswered();
  }
}

}  // namespace
}  // namespace understudy
