// The fate of calls when a worker is lost, and how its successor comes in.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class CrashTest : public EndToEndTest {
 protected:
  // Whether a call that kills its first worker is run again; if not, it must fail truthfully.
  bool IsReplayed(Session& session, const std::string& tool, const std::string& arguments = "") {
    // A successor that has answered nothing would count towards giving up.
    session.Call("read", "warm-up");
    const std::string tag = "attempt-" + std::to_string(++attempts_);
    const std::string response =
        session.Ask("tools/call", ToolParams(tool, tag, {"unless_repeated", "crash"}, arguments));
    EXPECT_EQ(Runs(tool, tag), Succeeded(response) ? 2 : 1) << tool;
    EXPECT_EQ(FailureOf(response), Succeeded(response) ? "" : "unknown/worker_lost") << tool;
    return Succeeded(response);
  }

 private:
  int attempts_ = 0;
};

TEST_F(CrashTest, OnlyCallsDeclaredSafeAreReplayed) {
  Session& session = Start({"--no-setup", "*"});
  for (const char* tool : {"read", "put", "converge", "safe"}) {
    EXPECT_TRUE(IsReplayed(session, tool)) << tool;
  }
  for (const char* tool : {"write", "never", "probe", "order", "unlisted"}) {
    EXPECT_FALSE(IsReplayed(session, tool)) << tool;
  }
  EXPECT_TRUE(IsReplayed(session, "order", R"("order_id":17)"));
  EXPECT_FALSE(IsReplayed(session, "order", R"("order_id":{})"));
}

TEST_F(CrashTest, OptionsOverrideContracts) {
  Session& session = Start({"--replay", "wr*", "--no-replay", "safe"});
  EXPECT_TRUE(IsReplayed(session, "write"));
  EXPECT_FALSE(IsReplayed(session, "safe"));
}

TEST_F(CrashTest, AFailureSaysWhatHappened) {
  Session& session = Start();
  EXPECT_THAT(TextAt(session.Call("write", "a", {"exit 42"}), "result.content.0.text"),
              HasSubstr("42"));
  const std::string unknown_method = session.Ask("test/script", ToolParams("read", "b", {"crash"}));
  EXPECT_EQ(JsonAt(unknown_method, "error.code"), "-31001");
  EXPECT_EQ(FailureOf(unknown_method), "unknown/worker_lost");
  EXPECT_EQ(Runs("read", "b"), 1);
}

TEST_F(CrashTest, ACallThatKillsEveryWorkerRunsOutOfBudget) {
  for (const size_t budget : {1U, 3U}) {
    const std::string tag = std::to_string(budget);
    Session& session = Start({"--max-replays", tag});
    EXPECT_EQ(FailureOf(session.Call("read", tag, {"crash"})), "unknown/replay_exhausted");
    EXPECT_EQ(Runs("read", tag), budget + 1);
    EXPECT_TRUE(Succeeded(session.Call("read", "after")));
  }
}

TEST_F(CrashTest, ABudgetOfZeroNeverReplays) {
  Session& session = Start({"--max-replays", "0"});
  EXPECT_THAT(FailureOf(session.Call("read", "a", {"crash"})), StartsWith("unknown/"));
  EXPECT_EQ(Runs("read", "a"), 1);
}

TEST_F(CrashTest, ACallThatWasNeverReadGoesToTheSuccessorAtNoCost) {
  Session& session = Start({"--max-replays", "0"});
  const std::string fatal = session.BeginCall("write", "fatal", {"await_input", "crash"});
  AwaitRun("write", "fatal");
  EXPECT_TRUE(Succeeded(session.Call("write", "unread")));
  EXPECT_EQ(FailureOf(session.Await(fatal)), "unknown/worker_lost");
  EXPECT_THAT(Logged("call write unread"), ElementsAre(Workers().at(1)));
}

TEST_F(CrashTest, OneByteReadIsEnoughToLoseTheProof) {
  Session& session = Start();
  const std::string fatal = session.BeginCall("write", "fatal", {"read_one_byte", "crash"});
  AwaitRun("write", "fatal");
  const std::string touched = session.BeginCall("write", "touched");
  EXPECT_TRUE(Succeeded(session.Call("write", "unread")));
  EXPECT_EQ(FailureOf(session.Await(touched)), "unknown/worker_lost");
  EXPECT_EQ(Runs("write", "touched"), 0);
  session.Await(fatal);
}

TEST_F(CrashTest, ALastAnswerCounts) {
  Session& session = Start();
  EXPECT_TRUE(Succeeded(session.Call("write", "a", {"pad 50000", "answer", "crash"})));
}

TEST_F(CrashTest, HalfAnAnswerDoesNotSpoilTheNext) {
  Session& session = Start();
  EXPECT_TRUE(Succeeded(session.Call(
      "read", "a", {"unless_repeated", R"(print {"jsonrpc":"2.0","id":$ID,"res)", "crash"})));
}

TEST_F(CrashTest, AWorkerIsLostWhenItExitsThoughAChildHoldsItsPipes) {
  Session& session = Start();
  EXPECT_TRUE(Succeeded(session.Call("read", "a", {"unless_repeated", "spawn_child", "exit 1"})));
  AwaitGone(Logged("child").at(0));
}

TEST_F(CrashTest, AWorkerIsLostWhenItClosesStdout) {
  Session& session = Start();
  EXPECT_TRUE(Succeeded(session.Call("read", "a", {"unless_repeated", "close_stdout", "hang"})));
  AwaitGone(Workers().at(0));
}

TEST_F(CrashTest, ReplaysKeepTheirOrderAndCancelledCallsAreForgotten) {
  Session& session = Start();
  Words ids;
  for (const char* tag : {"c", "a", "cancelled", "b"}) {
    ids.push_back(session.BeginCall("read", tag, {"unless_repeated", "no_answer"}));
  }
  session.Send(Cancellation(ids[2]));
  session.Call("read", "fatal", {"unless_repeated", "crash"});
  for (const size_t i : {0U, 1U, 3U}) EXPECT_TRUE(Succeeded(session.Await(ids[i])));
  Words calls = LogOf(Workers().at(1));
  std::erase_if(calls, [](const std::string& entry) { return !entry.starts_with("call "); });
  EXPECT_THAT(calls, ElementsAre("call read c", "call read a", "call read b", "call read fatal"));
}

TEST_F(CrashTest, AnIdempotentCallIsNotReplayedOverALaterWrite) {
  Session& session = Start();
  const std::string put = session.BeginCall("put", "old", {"unless_repeated", "no_answer"});
  session.Call("write", "new");
  CrashWorker(session);
  EXPECT_EQ(FailureOf(session.Await(put)), "unknown/worker_lost");
}

TEST_F(CrashTest, ProgressOnlyRisesAcrossAReplay) {
  Session& session = Start();
  session.Call("read", "a", {"progress 1", "progress 2", "unless_repeated", "crash"});
  EXPECT_EQ(session.Messages("notifications/progress").size(), 2);
}

TEST_F(CrashTest, TheSuccessorGetsTheSessionsSettingsInPrivate) {
  Session& session = Start();
  session.Ask("logging/setLevel", R"({"level":"debug"})");
  session.Ask("resources/subscribe", R"({"uri":"test://a"})");
  CrashWorker(session);
  const std::string response = session.Call("write");
  EXPECT_EQ(Reported(response, "log_level"), "debug");
  EXPECT_EQ(Reported(response, "subscriptions"), R"(["test://a"])");
  EXPECT_EQ(session.Messages("notifications/tools/list_changed"), Words());
}

TEST_F(CrashTest, OnlyTheFirstResultAfterACrashCarriesTheNotice) {
  Session& session = Start();
  CrashWorker(session);
  EXPECT_THAT(NoticeOf(session.Call("write")), HasSubstr("restarted"));
  EXPECT_EQ(NoticeOf(session.Call("write")), "");
}

TEST_F(CrashTest, NoticesCanBeTurnedOff) {
  Session& session = Start({"--no-notices"});
  CrashWorker(session);
  EXPECT_EQ(NoticeOf(session.Call("write")), "");
}

TEST_F(CrashTest, AfterFiveFailedStartsEachCallMakesOneMoreTry) {
  folder().Write("code", "version=v1");
  Session& session = Start({"--startup-timeout", "80s"}, {"source=code"});
  folder().Write("code", "version=bad\nbroken");
  // The next call sets off the crash, so it is waiting from the first try on.
  session.Call("read", "last-words", {"answer", "await_input", "crash"});
  EXPECT_EQ(FailureOf(session.Call("write", "a")), "not_started/unavailable");
  EXPECT_EQ(Logged("start bad").size(), 5);
  EXPECT_EQ(FailureOf(session.Call("write", "b")), "not_started/unavailable");
  EXPECT_EQ(Logged("start bad").size(), 6);
  folder().Write("code", "version=v2");
  EXPECT_EQ(Reported(session.Call("write", "c"), "version"), "v2");
  EXPECT_THAT((std::vector{Runs("write", "a"), Runs("write", "b")}), Each(0));
}

TEST_F(CrashTest, AWorkerThatLeavesWhileIdleIsReplacedOnDemand) {
  Session& session = Start();
  session.Call("write", "a", {"answer", "exit 0"});
  AwaitGone(Workers().at(0));
  session.AwaitInputRead();
  EXPECT_EQ(Workers().size(), 1);
  EXPECT_TRUE(Succeeded(session.Call("write", "b")));
}

}  // namespace
}  // namespace understudy::test
