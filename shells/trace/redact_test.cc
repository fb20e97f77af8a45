#include <filesystem>

#include "core/mcp/setup.h"
#include "shells/testing/sim/simulator.h"
#include "shells/trace/stand_ins.h"
#include "shells/trace/trace_fixture.h"

namespace understudy {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

constexpr uint64_t kSessions = 100;

using RedactTest = TraceTest;

TEST_F(RedactTest, NoSecretRemainsInAnyKindOfLine) {
  for (
      const std::string& line : std::vector<std::string>{
          R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"pay","arguments":{"name":"SECRET","SECRET":["SECRET",4111111111111111],"id":"SECRET"},"_meta":{"progressToken":"SECRET"}}})",
          R"({"jsonrpc":"2.0","id":2,"method":"users/add","params":{"name":"SECRET","status":"SECRET","protocolVersion":"SECRET","requestId":["SECRET"]}})",
          R"({"jsonrpc":"2.0","id":1,"result":{"status":"SECRET","resultType":"SECRET","prompts":[{"name":"SECRET"}],"structuredContent":{"tools":[{"name":"SECRET"}]}}})",
          R"(SECRET...{"jsonrpc":"2.0","id":2,"error":{"code":1,"message":"SECRET","data":{"code":4111111111111111}}})",
          R"({"jsonrpc":"2.0","method":"note","params":{"word":SECRET,"a\":":"\"SECRET\\"}})",
          R"([{"jsonrpc":"2.0","method":"note","params":["SECRET"]},"SECRET",{"SECRET":1}])",
          R"({"jsonrpc":"2.0","id":3,"result":{"text":"SECRET)",
          R"({"level":"SECRET","method":"SECRET"})",
          Cat(R"({"jsonrpc":"2.0","id":4,"method":"deep","params":)", std::string(2000, '['),
              R"("SECRET")", std::string(2000, ']'), "}"),
          "SECRET \xFF", "4111111111111111"}) {
    ClientSays(line);
    WorkerSays(line);
  }
  WorkerSays(R"({"id":4111111111111111,"msg":"a log line"})");
  for (const char* prefix : {"upstream said ", ""}) {
    WorkerSays(
        Cat(prefix, R"({"jsonrpc":"2.0","id":"SECRET","result":{"tools":[{"name":"SECRET"}]}})"));
    WorkerSays(Cat(prefix,
                   R"({"jsonrpc":"2.0","id":4111111111111111,"error":{"code":4111111111111111}})"));
  }
  ClientSays(
      R"({"jsonrpc":"2.0","id":5,"method":"tools/call","params":{"name":"query","arguments":{"sql":"USE SECRET; SET SECRET = 1"}}})");
  WorkerSays(R"(said {"jsonrpc":"2.0","id":5,"result":{"tools":[{"name":"SECRET"}]}})");
  WorkerSays(R"([{"id":4111111111111111},{"id":"SECRET"}])");
  const std::string deep_log_line = Cat(R"({"id":4111111111111111,"method":"SECRET","data":)",
                                        std::string(2000, '['), std::string(2000, ']'), "}");
  WorkerSays(deep_log_line);
  WorkerSays(Cat("[", deep_log_line, "]"));

  const std::string copy = FaithfulCopyOf(Record());
  EXPECT_THAT(copy, Not(HasSubstr("SECRET")));
  EXPECT_THAT(copy, Not(HasSubstr("4111111111111111")));
  EXPECT_THAT(copy, HasSubstr(R"("method":"tools/call","params":{"name":"pay")"));
}

TEST_F(RedactTest, NotEvenTheShapeOfACheckpointRemains) {
  ClientSays(R"({"jsonrpc":"2.0","id":1,"method":"understudy/checkpoint"})");
  WorkerSays(R"({"jsonrpc":"2.0","id":1,"result":{"version":1,"state":{"uri":[false,"SECRET"]}}})");
  const std::string copy = FaithfulCopyOf(Record());
  EXPECT_THAT(copy, HasSubstr(R"("state":"x)"));
  EXPECT_THAT(copy, Not(HasSubstr("[false,")));
}

TEST_F(RedactTest, NoSecretRemainsInOtherEvents) {
  Add(event::WorkerStderr{kWorker, SharedText("SECRET\nand SECRET\n")});
  Add(event::FileChanged{"/home/SECRET/SECRET.py", false});
  Add(event::BuildFinished{"could not start: SECRET", "SECRET"});
  Add(event::ChannelRead{std::string("SECRET")});
  Add(event::ChannelRead{
      Release{"SECRET", "SECRET", "SECRET", "SECRET", {"SECRET"}, std::nullopt, "SECRET"}});
  Add(event::SpawnFailed{WorkerId{2}, "SECRET"});
  EXPECT_THAT(FaithfulCopyOf(Record()), Not(HasSubstr("SECRET")));
}

TEST_F(RedactTest, NoSecretRemainsInTheConfiguration) {
  v1::Config config;
  config.add_command("SECRET");
  config.add_watch("SECRET");
  config.add_ignore("SECRET");
  config.set_name("SECRET");
  config.set_build("SECRET");
  config.set_channel("SECRET");
  config.set_admin_socket("SECRET");
  config.set_record("SECRET");
  Settings settings;
  settings.overrides.journal = {{"open", "/params/arguments/SECRET"}};
  const std::string path = NewPath();
  ASSERT_TRUE(TraceWriter::Create(path, HeaderFor(config, settings)).ok());
  EXPECT_THAT(FaithfulCopyOf(test::ReadFile(path)), Not(HasSubstr("SECRET")));
}

TEST_F(RedactTest, CopiesOfSimulatedSessionsTakeTheSameCourse) {
  for (uint64_t seed = 1; seed <= kSessions && !HasFailure(); ++seed) {
    const sim::Run run = sim::Simulate(seed);
    // Stand-ins change sizes, so a tight limit on sizes is reached at another step.
    if (run.settings.max_retained != Settings().max_retained) continue;
    SCOPED_TRACE(Cat("seed ", seed));
    FaithfulCopyOf(Record(run.settings, run.events));
  }
}

TEST_F(RedactTest, ACopyThatTakesAnotherCourseIsReported) {
  ClientSays(Cat(R"({"jsonrpc":"2.0","id":1,"method":"ping","params":{"a":")",
                 std::string(2000, 'a'), R"("}})"));
  ClientSays(Cat(R"({"jsonrpc":"2.0","id":2,"method":"ping","params":{"a":")",
                 std::string(2000, 'a'), R"("}})"));
  Settings settings;
  settings.max_retained = Kibibytes(3);
  TraceReader trace = Open(Record(settings, events())).value();
  EXPECT_EQ(Redact(trace, NewPath()).value().diverges_at.value_or(0), 4U);
}

TEST_F(RedactTest, ACorruptTraceLeavesNoCopy) {
  TraceReader trace = Open(Record() + std::string(20, '\0')).value();
  const std::string path = NewPath();
  EXPECT_FALSE(Redact(trace, path).ok());
  EXPECT_FALSE(std::filesystem::exists(path));
}

TEST(StandInsTest, EqualThingsStayEqualWithinOneCopyOnly) {
  const StandIns stand_ins;
  EXPECT_EQ(stand_ins.ForFrame(R"(["a",12])"), stand_ins.ForFrame(R"(["\u0061",12])"));
  EXPECT_NE(stand_ins.For("a"), stand_ins.For("b"));
  EXPECT_NE(stand_ins.ForNumber("1"), stand_ins.ForNumber("2"));
  EXPECT_NE(stand_ins.For("a"), StandIns().For("a"));
}

TEST(StandInsTest, SqlStillSetsUpWhatItDid) {
  const std::string call = StandIns().ForFrame(
      R"({"method":"tools/call","params":{"name":"query","arguments":{"sql":"use a; commit; begin"}}})");
  const understudy::Setup setup = SetupOfSql(JsonView(call).At("/params/arguments/sql").String());
  EXPECT_EQ(setup.sign, understudy::Setup::Sign::kNamed);
  EXPECT_TRUE(setup.begins_transaction);
  EXPECT_TRUE(setup.ends_transaction);
}

TEST(StandInsTest, WhatSteersTheSessionRemains) {
  for (
      const char* frame :
      {R"({"jsonrpc":"2.0","id":"a-1","method":"initialize","params":{"protocolVersion":"2025-11-25"}})",
       R"({"jsonrpc":"2.0","id":1,"result":{"tools":[{"name":"read","annotations":{"readOnlyHint":true}}]}})",
       R"({"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":1,"progress":0.5}})",
       R"({"jsonrpc":"2.0","id":1,"error":{"code":-32601,"data":null}})"}) {
    EXPECT_EQ(StandIns().ForFrame(frame), frame);
  }
}

}  // namespace
}  // namespace understudy
