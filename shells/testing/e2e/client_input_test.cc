// What a client sends, and what of it reaches the worker.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::ElementsAre;
using ::testing::UnorderedElementsAre;

using ClientInputTest = EndToEndTest;

std::string ErrorCode(const std::string& response) { return JsonAt(response, "error.code"); }

TEST_F(ClientInputTest, EveryHandshakeRevisionIsRestored) {
  for (const char* revision : {"2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25"}) {
    Session& session = Launch(Understudy(Words{"--"} + Server()));
    session.Send(InitializeRequest("0", revision));
    EXPECT_EQ(TextAt(session.Await("0"), "result.protocolVersion"), revision);
    session.Send(Notification("notifications/initialized"));
    CrashWorker(session);
    EXPECT_TRUE(Succeeded(session.Call("write")));
  }
}

TEST_F(ClientInputTest, NothingPrivateIsSentBeforeTheEraIsKnown) {
  Session& session = Launch(Understudy(Words{"--"} + Server()));
  session.Ask("ping");
  session.Ask("ping");
  EXPECT_THAT(LogOf(), ElementsAre("start v1", "ping", "ping"));
}

TEST_F(ClientInputTest, ARequestArrivesByteForByte) {
  Session& session = Start();
  const std::string request =
      R"({ "params":{"name":"write","arguments":{"script":["echo"],"z":1.10,"a":1e400,)"
      R"("n":123456789012345678901234567890,"s":"\ud83d"}}, "method":"tools/call","id":7,)"
      R"("jsonrpc":"2.0"})";
  session.Send(request);
  EXPECT_EQ(Reported(session.Await("7"), "request"), request);
}

TEST_F(ClientInputTest, IdsAreKeptAsTheyAreAndNoCallWaitsForAnother) {
  Session& session = Start();
  const Words ids = {"1", R"("1")", "-1", "123456789012345678901234567890", "2147483647", R"("")"};
  for (const std::string& id : ids) {
    session.Send(Request(id, "tools/call", ToolParams("write", id, {"answer_when go"})));
  }
  EXPECT_TRUE(Succeeded(session.Call("write", "overtakes")));
  folder().Write("go");
  for (const std::string& id : ids) EXPECT_EQ(Reported(session.Await(id), "tag"), id);
}

TEST_F(ClientInputTest, ByteOrderMarkAndCrlfAreStripped) {
  Session& session = Launch(Understudy(Words{"--"} + Server()));
  session.SendBytes("\xEF\xBB\xBF" + InitializeRequest("1") + "\r\n\r\n");
  EXPECT_EQ(TextAt(session.Await("1"), "result.serverInfo.name"), "scripted");
}

TEST_F(ClientInputTest, BytesThatAreNotUtf8AreReplaced) {
  Session& session = Start();
  session.Call("write", "caf\xE9!");
  EXPECT_EQ(Runs("write", "caf\xEF\xBF\xBD!"), 1);
}

TEST_F(ClientInputTest, ABadLineIsRefusedAndTheSessionGoesOn) {
  Session& session = Start();
  for (const char* line : {"hello", R"({"jsonrpc":"2.0","method":"ping")"}) {
    session.Send(line);
    EXPECT_EQ(ErrorCode(session.Await("null")), "-32700") << line;
  }
  for (const char* line : {"42", R"({"level":30})", "[]", R"({"jsonrpc":"2.0","method":5})"}) {
    session.Send(line);
    EXPECT_EQ(ErrorCode(session.Await("null")), "-32600") << line;
  }
  EXPECT_TRUE(Succeeded(session.Call("write")));
}

TEST_F(ClientInputTest, AnIdInFlightIsRefusedAndTheFirstCallGoesOn) {
  Session& session = Start();
  session.Send(Request("1", "tools/call", ToolParams("write", "first", {"answer_when go"})));
  session.Send(Request("1", "tools/call", ToolParams("write", "second")));
  session.WaitUntil("the refusal arrives", [&] { return !session.UnclaimedResponses().empty(); });
  const std::string refusal = session.Await(JsonAt(session.UnclaimedResponses().front(), "id"));
  EXPECT_EQ(ErrorCode(refusal), "-32600");
  folder().Write("go");
  EXPECT_EQ(Reported(session.Await("1"), "tag"), "first");
  EXPECT_EQ(Runs("write", "second"), 0);
}

TEST_F(ClientInputTest, ABatchIsSplitAndItsResponsesAreJoined) {
  Session& session = Start();
  session.Send("[" + Request("1", "tools/call", ToolParams("write", "a")) + "," +
               Notification("test/note") + "," + Request("2", "ping") + "]");
  Words ids;
  for (const std::string& each : Elements(session.Await(""))) ids.push_back(JsonAt(each, "id"));
  EXPECT_THAT(ids, UnorderedElementsAre("1", "2"));
  EXPECT_EQ(Logged("test/note").size(), 1);
}

TEST_F(ClientInputTest, AnOversizedOrDeepRequestFailsAloneWhereverItsIdLies) {
  Session& session = Start({"--max-frame", "64KiB"});
  for (const std::string& value :
       {Quote(std::string(200000, 'x')), std::string(1100, '[') + std::string(1100, ']')}) {
    const std::string params = ToolParams("write", "big", {}, R"("id":9,"value":)" + value);
    EXPECT_EQ(FailureOf(session.Ask("tools/call", params)), "not_started/frame_too_large");
    session.Send(R"({"jsonrpc":"2.0","method":"tools/call","params":)" + params + R"(,"id":1})");
    EXPECT_EQ(FailureOf(session.Await("1")), "not_started/frame_too_large");
  }
  EXPECT_TRUE(Succeeded(session.Call("write", "small")));
  EXPECT_EQ(Runs("write", "big"), 0);
}

TEST_F(ClientInputTest, ALargeCallPassesBothWays) {
  Session& session = Start();
  const std::string value = Quote(std::string(size_t{3} << 20, 'x'));
  const std::string response =
      session.Ask("tools/call", ToolParams("write", "big", {"echo"}, R"("value":)" + value));
  EXPECT_TRUE(JsonAt(Reported(response, "request"), "params.arguments.value") == value);
}

TEST_F(ClientInputTest, AnAnswerMeantForADeadWorkerNeverReachesItsSuccessor) {
  Session& session = Start();
  const std::string ask = "print " + Request("5", "sampling/createMessage") + "\n";
  const auto answer = [&](const std::string& callback, const std::string& result) {
    session.Send(R"({"jsonrpc":"2.0","id":)" + JsonAt(callback, "id") + R"(,"result":)" + result +
                 "}");
  };
  session.Call("read", "first", {ask});
  const std::string stale = session.AwaitMessage("sampling/createMessage");
  CrashWorker(session);
  EXPECT_EQ(JsonAt(session.AwaitMessage("notifications/cancelled"), "params.requestId"),
            JsonAt(stale, "id"));
  session.Call("read", "second", {ask});
  answer(stale, R"({"stale":1})");
  answer(session.Messages("sampling/createMessage").at(1), R"({"fresh":1})");
  AwaitLogged(R"(response 5 {"fresh":1})");
  EXPECT_EQ(Logged("response").size(), 1);
}

TEST_F(ClientInputTest, TheLogHoldsNoArguments) {
  Session& session = Start();
  session.Call("read", "a-secret-argument", {"crash"});
  session.CloseInput();
  session.AwaitExit();
  EXPECT_NE(session.Stderr(), "");
  EXPECT_EQ(session.Stderr().find("a-secret-argument"), std::string::npos);
}

}  // namespace
}  // namespace understudy::test
