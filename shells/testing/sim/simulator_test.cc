#include "shells/testing/sim/simulator.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <utility>

#include "core/base/variants.h"
#include "core/step.h"
#include "shells/testing/kinds/kinds.h"
#include "shells/testing/sim/shrink.h"
#include "shells/testing/sim/transcript.h"
#include "shells/testing/sim/world/random.h"

namespace understudy::sim {
namespace {

// The sanitised build is unoptimised, and dozens of times slower.
#ifdef __SANITIZE_ADDRESS__
constexpr uint64_t kSessions = 500;
#else
constexpr uint64_t kSessions = 20'000;
#endif

TEST(SimulatorTest, SessionsKeepTheLawsAndReachEveryEventAndOutcome) {
  Tally tally;
  for (uint64_t seed = 1; seed <= kSessions; ++seed) {
    const sim::Run run = Simulate(seed);
    ASSERT_FALSE(run.violation) << DescribeFailure(seed, run);
    for (const auto& [name, times] : run.tally) tally[name] += times;
  }
  if (kSessions < 1000) return;  // Too few to reach the rare ones.
  EXPECT_EQ(kinds::NeverSeen("shells/testing/sim"), "");
  for (const char* outcome : {"replay",
                              "unread resend",
                              "not_started: overloaded",
                              "not_started: unavailable",
                              "not_started: frame_too_large",
                              "not_started: state_lost",
                              "unknown: worker_lost",
                              "unknown: replay_exhausted",
                              "unknown: timeout",
                              "unknown: frame_too_large",
                              "unknown: forced_rollover",
                              "unknown: state_lost",
                              "unknown: malformed_answer",
                              "context_lost",
                              "turn",
                              "rival_writer",
                              "upgraded",
                              "upgrade_deferred",
                              "upgrade_rejected",
                              "write to the disk",
                              "save at exit",
                              "save by a child",
                              "write denied",
                              "sign-in",
                              "rollover_activated",
                              "rollover_rejected",
                              "rollover_deferred",
                              "candidate_failed",
                              "worker_retiring",
                              "backing_off",
                              "gave_up",
                              "pinned",
                              "journal entry restored",
                              "checkpoint restored",
                              "verdict: completed",
                              "verdict: not run",
                              "request cut",
                              "request not started",
                              "stream resumed",
                              "signed in",
                              "forgotten under 401",
                              "forgotten under 200",
                              "listen reopened",
                              "task followed",
                              "multi-round call continued",
                              "callback",
                              "agent tool called",
                              "escaped child",
                              "standing_in",
                              "rescued",
                              "snapshot saved",
                              "build ended",
                              "port in use",
                              "progress of ours",
                              "answer lost",
                              "login before a listing",
                              "exit 0",
                              "exit 127"}) {
    EXPECT_GE(tally[outcome], kSessions / 1000) << outcome;
  }
}

// No shell would report such sessions, but a fuzzer or the shrinker may.
TEST(SimulatorTest, SessionsWithEventsMissingOrMisplacedKeepTheLaws) {
  for (uint64_t seed = 1; seed <= kSessions / 10; ++seed) {
    sim::Run run = Simulate(seed);
    Random random(seed);
    const std::vector<Event> original = std::exchange(run.events, {});
    for (const Event& event : original) {
      if (Is<event::Started>(event.what) || !random.Percent(3)) run.events.push_back(event);
      if (random.Percent(8)) run.events.push_back({event.at, random.From(original).what});
    }
    run.violation = FirstViolation(run.settings, run.events);
    ASSERT_FALSE(run.violation) << DescribeFailure(seed, run);
  }
}

TEST(SimulatorTest, ASeedGivesTheSameSessionEveryTime) {
  for (uint64_t seed = 1; seed <= 20; ++seed) {
    const sim::Run first = Simulate(seed);
    const sim::Run second = Simulate(seed);
    EXPECT_EQ(Transcript(first.settings, first.events, first.events.size()),
              Transcript(second.settings, second.events, second.events.size()));
  }
}

TEST(SimulatorTest, ACopiedStateActsAsTheOriginal) {
  for (uint64_t seed = 1; seed <= kSessions / 100; ++seed) {
    const sim::Run run = Simulate(seed);
    State original(run.settings);
    State descendant(run.settings);
    for (const Event& event : run.events) {
      Transition moved = Step(std::move(original), event);
      // The state that was copied is destroyed, so a copy that still points into it shows.
      Transition copied = Step(descendant, event);
      original = std::move(moved.state);
      descendant = std::move(copied.state);
      ASSERT_TRUE(moved.actions == copied.actions) << "seed " << seed;
      ASSERT_TRUE(original.deadline() == descendant.deadline()) << "seed " << seed;
    }
  }
}

TEST(ShrinkTest, KeepsOnlyTheEventsThatTheFailureNeeds) {
  std::vector<Event> events;
  for (int second = 0; second < 100; ++second) events.push_back({Instant(second * 1s), {}});
  const auto fails = [](std::span<const Event> rest) {
    return std::ranges::count(rest, Instant(17s), &Event::at) == 1 &&
           std::ranges::count(rest, Instant(80s), &Event::at) == 1;
  };
  const std::vector<Event> shrunk = Shrink(events, fails);
  EXPECT_EQ(shrunk.size(), 3U);
  EXPECT_TRUE(fails(shrunk));
}

TEST(ShrinkTest, LeavesALawfulSessionWhole) {
  const sim::Run run = Simulate(1);
  EXPECT_EQ(Shrink(run.settings, run.events, LawName::kOrder).size(), run.events.size());
}

}  // namespace
}  // namespace understudy::sim
