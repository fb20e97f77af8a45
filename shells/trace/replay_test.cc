#include <cstdio>
#include <functional>

#include "shells/testing/sim/simulator.h"
#include "shells/testing/sim/transcript.h"
#include "shells/trace/record.h"
#include "shells/trace/trace_fixture.h"

namespace understudy {
namespace {

using ::testing::HasSubstr;

constexpr uint64_t kSessionsToReplay = 100;

class ReplayTest : public TraceTest {
 protected:
  // The session's trace, as if a core that acts differently had recorded it.
  std::string RecordEdited(const std::function<void(v1::TraceStep&)>& edit) {
    EXPECT_EQ(VerdictOn(Record()), kReplays);
    TraceReader trace = Open(Record()).value();
    std::string bytes;
    AppendRecord(HeaderFor({}, {}), bytes);
    while (std::optional<TraceReader::Step> step = trace.Next().value()) {
      step->recorded.clear_length();
      step->recorded.clear_checksum();
      edit(step->recorded);
      AppendRecord(step->recorded, bytes);
    }
    return bytes;
  }
};

TEST_F(ReplayTest, SimulatedSessionsReplayAndAreRecordedAgainByteForByte) {
  for (uint64_t seed = 1; seed <= kSessionsToReplay; ++seed) {
    const sim::Run run = sim::Simulate(seed);
    const std::string bytes = Record(run.settings, run.events);
    ASSERT_EQ(VerdictOn(bytes), kReplays) << "seed " << seed;
    TraceReader trace = Open(bytes).value();
    std::vector<Event> read;
    while (const std::optional<TraceReader::Step> step = trace.Next().value())
      read.push_back(step->event);
    ASSERT_EQ(read.size(), run.events.size()) << "seed " << seed;
    ASSERT_TRUE(Record(trace.settings(), read) == bytes) << "seed " << seed;
  }
}

TEST_F(ReplayTest, ADifferenceShowsTheStepTheEventAndBothActions) {
  ClientSays(R"({"jsonrpc":"2.0","id":7,"method":"ping"})");
  const std::string report = VerdictOn(RecordEdited([](v1::TraceStep& step) {
    if (step.number() != 3) return;
    step.clear_actions();
    step.add_actions()->mutable_send_to_client()->set_literal(
        R"({"jsonrpc":"2.0","id":7,"result":{}})");
  }));
  EXPECT_EQ(report, R"(step 3 differs from the recording
event: client: request 7 ping
expected actions:
  ! to client: result 7
      {"jsonrpc":"2.0","id":7,"result":{}}
actual actions:
  ! to worker 1: request 7 ping
      (as it came in step 3)
)");
}

TEST_F(ReplayTest, ADifferenceDeepInALongFrameIsShown) {
  ClientSays(Cat(R"({"id":")", std::string(5000, 'a'), R"("})"));
  const std::string report = VerdictOn(RecordEdited([](v1::TraceStep& step) {
    if (step.number() != 3) return;
    *step.mutable_actions(0)->mutable_send_to_client()->mutable_literal() += "the-difference";
  }));
  EXPECT_THAT(report, HasSubstr("the-difference"));
}

TEST_F(ReplayTest, ALogLineMayBeRewordedButNotChangeItsMeaning) {
  const auto with_logs = [&](const std::function<void(v1::TraceAction::Log&)>& edit) {
    return RecordEdited([&](v1::TraceStep& step) {
      for (v1::TraceAction& action : *step.mutable_actions()) {
        if (action.has_log()) edit(*action.mutable_log());
      }
    });
  };
  EXPECT_EQ(VerdictOn(with_logs([](auto& log) { log.set_message("other words"); })), kReplays);
  EXPECT_THAT(VerdictOn(with_logs([](auto& log) { log.set_occurrence(999); })),
              HasSubstr("differs"));
}

TEST_F(ReplayTest, AFailingSimulationSaysWhereItsTraceIs) {
  sim::Run run = sim::Simulate(1);
  run.violation = laws::Violation{laws::LawName::kOrder, "made up"};
  const std::string description = sim::DescribeFailure(1, run);

  constexpr std::string_view kLead = "The shrunk trace is ";
  ASSERT_THAT(description, HasSubstr(std::string(kLead)));
  const size_t start = description.find(kLead) + kLead.size();
  const std::string path =
      description.substr(start, description.find(".trace", start) - start) + ".trace";
  EXPECT_EQ(VerdictOn(test::ReadFile(path)), kReplays);
  std::remove(path.c_str());
}

}  // namespace
}  // namespace understudy
