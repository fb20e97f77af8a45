#include "shells/testing/hub/crowd.h"

#include <gtest/gtest.h>

#include <cstdlib>

namespace understudy::hub {
namespace {

// The sanitised build is unoptimised, and dozens of times slower.
#ifdef __SANITIZE_ADDRESS__
constexpr uint64_t kCrowds = 50;
#else
constexpr uint64_t kCrowds = 2'000;
#endif

TEST(Crowds, KeepTheLawsAndReachEveryOutcome) {
  const char* const asked = std::getenv("CROWDS");
  const uint64_t crowds = asked != nullptr ? std::stoull(asked) : kCrowds;
  std::map<std::string, int> tally;
  for (uint64_t seed = 1; seed <= crowds; ++seed) {
    const CrowdRun run = SimulateCrowd(seed);
    ASSERT_TRUE(run.violation.empty())
        << run.transcript << "seed " << seed << " breaks " << run.violation;
    for (const auto& [name, times] : run.tally) tally[name] += times;
  }
  for (const char* outcome :
       {"own result", "shared result", "result under --share", "own notice", "shared notice",
        "write refused", "call failed", "callback read", "notification read", "resumes", "cancels",
        "failed check", "rollover", "status 400", "status 404", "status 503",
        "its place was needed", "was taken up", "--session-timeout"})
    EXPECT_GT(tally[outcome], 0) << outcome;
}

}  // namespace
}  // namespace understudy::hub
