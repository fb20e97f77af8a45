// Slow and absent readers, and the kinds of file that the client may be.
#include <csignal>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using FlowTest = EndToEndTest;

TEST_F(FlowTest, AFloodOfStderrThatNobodyReadsBlocksNothing) {
  Session& session = Open(Understudy(Words{"--"} + Server()), {.read_stderr = false});
  EXPECT_TRUE(Succeeded(session.Call("write", "flood", {"flood_stderr 20000000"})));
  CrashWorker(session);
  EXPECT_TRUE(Succeeded(session.Call("write", "after")));
}

TEST_F(FlowTest, PastTheLimitInFlightCallsFail) {
  Session& session = Start({"--max-in-flight", "1"});
  const std::string running = session.BeginCall("write", "running", {"block_until go"});
  AwaitRun("write", "running");
  EXPECT_EQ(FailureOf(session.Call("write", "excess")), "not_started/overloaded");
  const std::string other = session.Ask("test/script");
  EXPECT_EQ(FailureOf(other), "not_started/overloaded");
  EXPECT_EQ(JsonAt(other, "error.code"), "-31000");
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(running)));
  EXPECT_TRUE(Succeeded(session.Call("write", "after")));
  EXPECT_EQ(Runs("write", "excess"), 0);
}

TEST_F(FlowTest, PastTheLimitOfTheQueueCallsFailAndACancellationMakesRoom) {
  folder().Write("go");
  Session& session = Start({"--max-queue", "2"}, {"await=go"});
  folder().Remove("go");
  CrashWorker(session);
  AwaitLogged("start", 2);
  const std::string cancelled = session.BeginCall("write", "cancelled");
  const std::string first = session.BeginCall("write", "first");
  EXPECT_EQ(FailureOf(session.Call("write", "excess")), "not_started/overloaded");
  session.Send(Cancellation(cancelled));
  const std::string second = session.BeginCall("write", "second");
  session.AwaitInputRead();
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(first)));
  EXPECT_TRUE(Succeeded(session.Await(second)));
  EXPECT_EQ(Runs("write", "cancelled") + Runs("write", "excess"), 0);
}

TEST_F(FlowTest, AWorkerThatStopsReadingDoesNotStopUsReading) {
  Session& session = Start({"--max-frame", "1MiB", "--max-retained", "2MiB"});
  const std::string running = session.BeginCall("write", "running", {"block_until go"});
  AwaitRun("write", "running");
  const std::string filler = R"("filler":)" + Quote(std::string(500000, 'x'));
  Words ids;
  for (int i = 0; i < 24; ++i) {
    ids.push_back(session.Begin("tools/call", ToolParams("write", std::to_string(i), {}, filler)));
  }
  session.AwaitInputRead();
  folder().Write("go");
  session.Await(running);
  size_t refused = 0;
  for (size_t i = 0; i < ids.size(); ++i) {
    const std::string response = session.Await(ids[i]);
    EXPECT_EQ(Runs("write", std::to_string(i)), Succeeded(response) ? 1 : 0);
    if (Succeeded(response)) continue;
    EXPECT_EQ(FailureOf(response), "not_started/overloaded");
    ++refused;
  }
  EXPECT_GT(refused, 0);
}

TEST_F(FlowTest, ASlowClientLosesNothing) {
  Session& session = Start();
  session.PauseReading(true);
  Words ids;
  for (int i = 0; i < 40; ++i) ids.push_back(session.BeginCall("write", "big", {"pad 200000"}));
  AwaitRun("write", "big");
  session.PauseReading(false);
  for (const std::string& id : ids)
    EXPECT_EQ(Reported(session.Await(id), "padding").size(), 200000);
}

TEST_F(FlowTest, AClientThatStopsReadingHoldsTheWorkerBackAndSignalsStillWork) {
  Session& session = Start({"--stop-grace", "200ms"});
  session.PauseReading(true);
  for (int i = 0; i < 400; ++i) session.BeginCall("write", "big", {"pad 1000000"});
  AwaitLogged("call write big", 2);
  session.process().Signal(SIGTERM);
  session.AwaitExit();
  EXPECT_LT(Runs("write", "big"), 400);
}

TEST_F(FlowTest, TheClientMayBeASocketOrATerminal) {
  for (const Transport transport : {Transport::kSocket, Transport::kTerminal}) {
    Session& session = Open(Understudy(Words{"--"} + Server()), {.transport = transport});
    EXPECT_EQ(Reported(session.Call("write", "a", {"pad 300000"}), "padding").size(), 300000);
    session.CloseInput();
    EXPECT_EQ(session.AwaitExit(), 0);
  }
}

TEST_F(FlowTest, TheClientMayBeAPairOfFiles) {
  const std::string input = InitializeRequest("1") + "\n" +
                            Notification("notifications/initialized") + "\n" +
                            Request("2", "tools/call", ToolParams("write", "last")) + "\n";
  const Outcome outcome =
      RunToEnd(Understudy(Words{"--stop-grace", "60s", "--"} + Server()), input);
  EXPECT_EQ(outcome.status, 0) << outcome.errors;
  EXPECT_EQ(Reported(outcome.output.substr(outcome.output.find('\n') + 1), "tag"), "last")
      << outcome.output << outcome.errors;
}

TEST_F(FlowTest, AtEndOfInputRunningCallsMayStillAnswer) {
  Session& session = Start({"--stop-grace", "60s"});
  const std::string id = session.BeginCall("write", "slow", {"block_until go"});
  session.CloseInput();
  AwaitRun("write", "slow");
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(id)));
  EXPECT_EQ(session.AwaitExit(), 0);
}

}  // namespace
}  // namespace understudy::test
