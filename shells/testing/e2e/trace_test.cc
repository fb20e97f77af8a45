// Recording a live session, and the three commands that read the recording.
#include <csignal>
#include <filesystem>
#include <map>
#include <sstream>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::HasSubstr;
using ::testing::Not;

Words LinesOf(const std::string& text) {
  Words lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

class TraceTest : public EndToEndTest {
 protected:
  static void End(Session& session) {
    session.CloseInput();
    ASSERT_EQ(session.AwaitExit(), 0);
  }

  // Records "a.trace": a call that kills its worker, and is answered by the next.
  void RecordACrash() {
    Session& session = Start({"--record", "a.trace"}, {"version=SECRET-setting"});
    ASSERT_TRUE(Succeeded(session.Call("read", "SECRET-argument",
                                       {"complain SECRET-output", "unless_repeated", "crash"})));
    End(session);
  }

  Outcome Trace(const Words& arguments) const {
    return RunToEnd(Understudy(Words{"trace"} + arguments));
  }

  std::string OutputOf(const Words& arguments) const {
    const Outcome outcome = Trace(arguments);
    EXPECT_EQ(outcome.status, 0) << outcome.output << outcome.errors;
    return outcome.output;
  }

  void ExpectToReplay(const std::string& file) const {
    EXPECT_THAT(OutputOf({"replay", file}), HasSubstr("the laws hold"));
  }

  // Calls until more than `bytes` have passed, and expects one line on the recording's end.
  void OutgrowRecording(Session& session, size_t bytes) {
    for (int i = 0; i < 5; ++i) {
      ASSERT_TRUE(Succeeded(session.Call("read", "big", {"pad " + std::to_string(bytes / 2)})));
    }
    End(session);
    EXPECT_THAT(LinesOf(session.Stderr()), Contains(HasSubstr("recording has stopped")).Times(1));
    EXPECT_LE(folder().Read("a.trace").size(), bytes);
    ExpectToReplay("a.trace");
  }
};

TEST_F(TraceTest, ATraceIsPrivateAndReplays) {
  RecordACrash();
  using std::filesystem::perms;
  EXPECT_EQ(std::filesystem::status(folder().Path("a.trace")).permissions(),
            perms::owner_read | perms::owner_write);
  ExpectToReplay("a.trace");
}

TEST_F(TraceTest, ANameThatIsTakenGetsANumber) {
  folder().Write("a.trace", "precious");
  Session& first = Start({"--record", "a.trace"});
  Session& second = Start({"--record", "a.trace"});
  first.AwaitStderr("recording to a.trace.1");
  second.AwaitStderr("recording to a.trace.2");
  End(first);
  End(second);
  EXPECT_EQ(folder().Read("a.trace"), "precious");
  ExpectToReplay("a.trace.1");
  ExpectToReplay("a.trace.2");
}

TEST_F(TraceTest, ThePidCanBePartOfTheName) {
  Session& session = Start({"--record", "%p.trace"});
  ExpectToReplay(std::to_string(session.process().pid()) + ".trace");
}

TEST_F(TraceTest, TheEnvironmentIsNotStored) {
  folder().Write("config.json", R"({"worker_environment":["KEY=SECRET"]})");
  Command command =
      Understudy(Words{"--config", "config.json", "--record", "a.trace", "--"} + Server());
  command.environment.push_back("TOKEN=SECRET");
  End(Open(command));
  EXPECT_THAT(folder().Read("a.trace"), AllOf(HasSubstr("initialize"), Not(HasSubstr("SECRET"))));
}

TEST_F(TraceTest, APathThatCannotBeRecordedToLeavesTheSessionAlone) {
  folder().MakeFolder("folder");
  for (const char* path : {"missing/a.trace", "folder"}) {
    Session& session = Start({"--record", path});
    session.AwaitStderr("not recording");
    EXPECT_TRUE(Succeeded(session.Call("read")));
  }
}

TEST_F(TraceTest, TheSizeCapEndsOnlyTheRecording) {
  OutgrowRecording(Start({"--record", "a.trace", "--record-limit", "64KiB"}), size_t{64} * 1024);
}

TEST_F(TraceTest, AFileSizeLimitEndsOnlyTheRecording) {
  Command command = Understudy(Words{"--record", "a.trace", "--"} + Server());
  // Shells count in blocks of 512 or 1024 bytes.
  command.arguments =
      Words{"/bin/sh", "-c", R"(ulimit -f 64 && exec "$@")", "sh"} + command.arguments;
  OutgrowRecording(Open(command), size_t{64} * 1024);
}

TEST_F(TraceTest, ATraceInAWatchedFolderIsNoChange) {
  folder().Write("a-[1].trace");
  Session& session = Start({"--record", "a-[1].trace", "--watch", "."});
  // File events are handled before a later call, which would then wait for a new worker.
  for (int i = 0; i < 3; ++i) ASSERT_TRUE(Succeeded(session.Call("read")));
  End(session);
  EXPECT_THAT(OutputOf({"show", "a-[1].trace.1"}), Not(HasSubstr("file changed")));
}

TEST_F(TraceTest, AfterSigkillEveryAnswerThatTheClientSawIsInTheTrace) {
  Session& session = Start({"--record", "a.trace"});
  session.Call("read", "the-last-call");
  session.process().Signal(SIGKILL);
  EXPECT_EQ(session.AwaitExit(), 128 + SIGKILL);
  EXPECT_THAT(folder().Read("a.trace"), HasSubstr(R"("tag":"the-last-call","version")"));
  ExpectToReplay("a.trace");
}

TEST_F(TraceTest, ACutOffTraceReplaysButADamagedOneIsAnError) {
  RecordACrash();
  std::string bytes = folder().Read("a.trace");
  folder().Write("cut.trace", bytes.substr(0, bytes.size() - 3));
  EXPECT_THAT(OutputOf({"replay", "cut.trace"}), HasSubstr("cut off"));

  bytes[bytes.size() / 2] ^= 1;
  folder().Write("damaged.trace", bytes);
  for (const Words& command : {Words{"replay", "damaged.trace"}, Words{"show", "damaged.trace"},
                               Words{"redact", "damaged.trace", "copy.trace"}}) {
    const Outcome outcome = Trace(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("corrupt at byte"));
  }
}

TEST_F(TraceTest, TheTimelineShowsTheCrashAndNoPayload) {
  RecordACrash();
  const std::string timeline = OutputOf({"show", "a.trace"});
  EXPECT_THAT(LinesOf(timeline), Contains(AllOf(HasSubstr("========"), HasSubstr("SIGKILL"))));
  EXPECT_THAT(timeline, HasSubstr("tools/call read"));
  EXPECT_THAT(timeline, Not(HasSubstr("SECRET")));
}

TEST_F(TraceTest, JsonHasOneRecordALine) {
  RecordACrash();
  const Words lines = LinesOf(OutputOf({"show", "a.trace", "--json"}));
  ASSERT_GT(lines.size(), 10);
  EXPECT_EQ(JsonAt(lines[0], "formatVersion"), "1");
  for (size_t step = 1; step < lines.size(); ++step) {
    EXPECT_EQ(JsonAt(lines[step], "step"), std::to_string(step));
    EXPECT_THAT(lines[step], Not(HasSubstr("SECRET")));
  }
}

TEST_F(TraceTest, PerfettoHasALanePerWorkerAndASpanPerCall) {
  RecordACrash();
  const std::string document = OutputOf({"show", "a.trace", "--perfetto"});
  std::map<std::string, std::string> lanes;
  Words spans;
  for (const std::string& event : Elements(JsonAt(document, "traceEvents"))) {
    if (TextAt(event, "name") == "process_name")
      lanes[JsonAt(event, "pid")] = TextAt(event, "args.name");
    if (TextAt(event, "name") == "tools/call read") {
      spans.push_back(lanes[JsonAt(event, "pid")] + ": " + TextAt(event, "args.outcome"));
    }
  }
  EXPECT_EQ(spans, (Words{"worker 1: worker gone", "worker 2: answered"}));
  EXPECT_THAT(document, Not(HasSubstr("SECRET")));
}

TEST_F(TraceTest, ARedactedCopyHoldsNoSecretAndReplays) {
  RecordACrash();
  const Outcome outcome = Trace({"redact", "a.trace", "copy.trace"});
  EXPECT_EQ(outcome.status, 0);
  EXPECT_EQ(outcome.errors, "");
  EXPECT_THAT(folder().Read("copy.trace"),
              AllOf(Not(HasSubstr("SECRET")), Not(HasSubstr("scripted"))));
  ExpectToReplay("copy.trace");
  EXPECT_EQ(Trace({"redact", "a.trace", "copy.trace"}).status, 1);
}

// Hash tables and addresses differ from process to process. A replay compares every byte that it
// sends with the recording, so a replay that passes has sent the same bytes as all the others.
TEST_F(TraceTest, SeparateProcessesGetIdenticalBytes) {
  Session& session = Start({"--record", "a.trace"});
  Words ids;
  for (int i = 0; i < 20; ++i) {
    ids.push_back(session.BeginCall(i % 2 == 0 ? "read" : "write", std::to_string(i),
                                    {"unless_repeated", "no_answer"}));
  }
  session.Call("write", "last", {"crash"});
  for (const std::string& id : ids) session.Await(id);
  End(session);

  for (const Words& command : {Words{"replay", "a.trace"}, Words{"show", "a.trace", "--json"},
                               Words{"show", "a.trace", "--perfetto"}}) {
    const std::string first = OutputOf(command);
    for (int i = 0; i < 3; ++i) EXPECT_EQ(OutputOf(command), first);
  }
}

TEST_F(TraceTest, TracesOfEarlierReleasesShowAndRedactAndNameTheirVersionWhereTheyDiffer) {
  int count = 0;
  for (const auto& entry : std::filesystem::recursive_directory_iterator("testdata/traces")) {
    const std::string version = entry.path().parent_path().filename();
    if (version == "traces") continue;
    const std::string path = std::filesystem::absolute(entry.path());
    const std::string copy = std::to_string(++count);
    EXPECT_THAT(OutputOf({"show", path}), HasSubstr("by understudy " + version));
    OutputOf({"redact", path, copy});
    ExpectToReplay(copy);
    const Outcome replay = Trace({"replay", path});
    EXPECT_THAT(replay.output,
                HasSubstr(replay.status == 0 ? "the laws hold"
                                             : "understudy " + version + " recorded this trace"));
  }
  EXPECT_GT(count, 0);
}

}  // namespace
}  // namespace understudy::test
