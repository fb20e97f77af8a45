// Writing and reading the file, whole or damaged.
#include "shells/trace/record.h"
#include "shells/trace/trace_fixture.h"

namespace understudy {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;
using ::testing::StartsWith;

std::string FileWith(const v1::TraceHeader& header) {
  std::string bytes;
  AppendRecord(header, bytes);
  return bytes;
}

class FormatTest : public TraceTest {
 protected:
  FormatTest() {
    ClientSays(R"({"jsonrpc":"2.0","id":1,"method":"ping","params":{"mark":"the-request"}})");
    WorkerSays(R"({"jsonrpc":"2.0","id":1,"result":{"mark":"the-response"}})");
    Add(event::WorkerStderr{kWorker, SharedText("the-complaint\n")});
  }
};

TEST_F(FormatTest, FramesAreStoredOnce) {
  ClientSays(R"([{"jsonrpc":"2.0","method":"note","params":{"mark":"the-member"}}])");
  const std::string bytes = Record();
  for (const char* mark : {"the-request", "the-response", "the-complaint", "the-member"}) {
    EXPECT_THAT(bytes, HasSubstr(mark));
    EXPECT_EQ(bytes.find(mark), bytes.rfind(mark)) << mark;
  }
}

TEST_F(FormatTest, ATraceCutAtAnyByteIsReadUpToItsLastWholeRecord) {
  std::vector<size_t> ends;  // Of the header, and of each step.
  for (size_t steps = 0; steps <= events().size(); ++steps) {
    ends.push_back(Record({}, std::span(events()).first(steps)).size());
  }
  const std::string bytes = Record();
  for (size_t size = 0; size <= bytes.size(); ++size) {
    absl::StatusOr<TraceReader> trace = Open(bytes.substr(0, size));
    ASSERT_EQ(trace.ok(), size >= ends[0]) << size;
    if (!trace.ok()) continue;
    ASSERT_EQ(Replay(*trace).value(), std::nullopt) << size;
    ASSERT_LE(ends[trace->steps()], size);
    ASSERT_TRUE(size == bytes.size() || size < ends[trace->steps() + 1]) << size;
    ASSERT_EQ(trace->cut_off(), size != ends[trace->steps()]) << size;
  }
}

TEST_F(FormatTest, DamageToAnyByteIsAnError) {
  const std::string bytes = Record();
  for (size_t at = 0; at < bytes.size(); ++at) {
    for (const int bit : {0x01, 0x40, 0x80}) {
      std::string damaged = bytes;
      damaged[at] = static_cast<char>(damaged[at] ^ bit);
      ASSERT_THAT(VerdictOn(damaged), StartsWith("error: ")) << "byte " << at << ", bit " << bit;
    }
  }
}

TEST_F(FormatTest, AMissingRecordIsAnErrorThatSaysWhere) {
  const std::string two_steps = Record({}, std::span(events()).first(2));
  const size_t end_of_third = Record({}, std::span(events()).first(3)).size();
  EXPECT_EQ(VerdictOn(two_steps + Record().substr(end_of_third)),
            Cat("error: it is corrupt at byte ", two_steps.size(), ", after 2 whole steps"));
}

TEST_F(FormatTest, AHugeLengthIsCorruptionAndNotACutOffRecord) {
  EXPECT_THAT(VerdictOn(Record() + "\xFF\xFF\xFF\xFF\x07 and little else"), HasSubstr("corrupt"));
}

TEST_F(FormatTest, AForeignFileIsNamedAsSuch) {
  for (const std::string& bytes : {std::string(), std::string(R"({"jsonrpc":"2.0"})"),
                                   std::string(5000, '\0'), std::string(5000, '\xFF')}) {
    EXPECT_THAT(VerdictOn(bytes), HasSubstr("not an understudy trace"));
  }
}

TEST_F(FormatTest, ANewerFormatAsksForANewerProgram) {
  v1::TraceHeader header = HeaderFor({}, {});
  header.set_format_version(kTraceFormat + 1);
  header.set_product_version("9.0.0");
  EXPECT_THAT(VerdictOn(FileWith(header)), HasSubstr("trace format 2, from understudy 9.0.0"));
}

TEST_F(FormatTest, AnUnknownEventAsksForANewerProgram) {
  std::string bytes = FileWith(HeaderFor({}, {}));
  v1::TraceStep step;
  step.set_number(1);
  AppendRecord(step, bytes);
  EXPECT_THAT(VerdictOn(bytes), HasSubstr("use a newer understudy"));
}

TEST_F(FormatTest, TheHeaderLeavesOutTheEnvironment) {
  v1::Config config;
  config.add_worker_environment("TOKEN=hunter2");
  EXPECT_THAT(FileWith(HeaderFor(config, {})), Not(HasSubstr("hunter2")));
}

TEST_F(FormatTest, ACommandThatIsNotUtf8CanBeReadBack) {
  v1::Config config;
  config.add_command("caf\xE9");
  config.set_name("caf\xE9");
  EXPECT_EQ(VerdictOn(FileWith(HeaderFor(config, {}))), kReplays);
}

TEST_F(FormatTest, AFileIsNeverOverwritten) {
  const std::string path = NewPath();
  ASSERT_TRUE(sim::WriteTrace(path, {}, events()).ok());
  EXPECT_TRUE(absl::IsAlreadyExists(sim::WriteTrace(path, {}, {})));
  EXPECT_EQ(test::ReadFile(path), Record());
}

}  // namespace
}  // namespace understudy
