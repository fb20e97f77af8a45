// What a worker writes, and what of it reaches the client.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

using WorkerOutputTest = EndToEndTest;

TEST_F(WorkerOutputTest, NoiseGoesToStderrAndTheWorkerLivesOn) {
  Session& session = Start();
  const size_t before = session.lines().size();
  EXPECT_TRUE(Succeeded(session.Call("write", "a",
                                     {"print Server v1.2\n", "print \x1b[32mgreen\x1b[0m\n",
                                      "print \n\n", "print 424242\n", "print {\"level\":30}\n"})));
  for (const char* noise : {"Server v1.2", "green", "424242", R"({"level":30})"}) {
    session.AwaitStderr(noise);
  }
  EXPECT_EQ(session.lines().size(), before + 1);
  EXPECT_EQ(Workers().size(), 1);
}

TEST_F(WorkerOutputTest, ByteOrderMarkAndCrlfAreStripped) {
  Session& session = Start({}, {"crlf"});
  EXPECT_TRUE(Succeeded(session.Call("write")));
  for (const std::string& line : session.lines()) {
    EXPECT_TRUE(line.starts_with('{') && line.ends_with('}')) << line;
  }
}

TEST_F(WorkerOutputTest, AResponseBehindOtherTextIsNeverDelivered) {
  Session& session = Start({"--cancel-grace", "100ms"});
  const std::string decoy = "print upstream said {\"jsonrpc\":\"2.0\",\"id\":$ID,\"result\":{}}\n";
  EXPECT_TRUE(Succeeded(session.Call("write", "a", {decoy})));
  EXPECT_TRUE(Succeeded(session.Call("write", "b", {"print \x1b[0m"})));
  EXPECT_EQ(FailureOf(session.Call("read", "c", {"print Loading..."})), "unknown/malformed_answer");
}

TEST_F(WorkerOutputTest, ARequestQuotedInALogLineIsNotDelivered) {
  Session& session = Start();
  const std::string quoted = "print received: " + Request("$ID", "roots/list") + "\n";
  EXPECT_TRUE(Succeeded(session.Call("write", "a", {quoted})));
  EXPECT_EQ(session.Messages("roots/list"), Words());
}

TEST_F(WorkerOutputTest, BytesThatAreNotUtf8AreReplaced) {
  Session& session = Start();
  // The server turns this escape into the single byte 0xE9.
  const std::string response =
      session.Ask("tools/call", R"({"name":"write","arguments":{"tag":"caf\u00e9!"}})");
  EXPECT_EQ(Reported(response, "tag"), "caf\xEF\xBF\xBD!");
}

TEST_F(WorkerOutputTest, OddValuesPassUntouched) {
  Session& session = Start();
  const std::string rest =
      R"(, "jsonrpc":"2.0","result":{"z":1.10,"a":1e400,"n":123456789012345678901234567890,)"
      R"("s":"\ud83d", "t":"\/\u0041"}})";
  const std::string id =
      session.BeginCall("write", "a", {"print { \"id\":$ID" + rest + "\n", "no_answer"});
  EXPECT_EQ(session.Await(id), "{ \"id\":" + id + rest);
}

TEST_F(WorkerOutputTest, ResponsesThatNobodyAwaitsAreDropped) {
  Session& session = Start();
  const auto respond = [](const std::string& id) {
    return R"(print {"jsonrpc":"2.0","id":)" + id + ",\"result\":{}}\n";
  };
  EXPECT_TRUE(Succeeded(
      session.Call("write", "a", {respond("null"), respond("77"), "answer", respond("$ID")})));
  const std::string cancelled = session.BeginCall("write", "b", {"await_input"});
  AwaitRun("write", "b");
  session.Send(Cancellation(cancelled));
  EXPECT_TRUE(Succeeded(session.Call("write", "c")));
  EXPECT_EQ(session.UnclaimedResponses(), Words());
}

TEST_F(WorkerOutputTest, AnOversizedResponseFailsItsCallAloneWhereverItsIdLies) {
  Session& session = Start({"--max-frame", "64KiB"});
  const std::string bystander = session.BeginCall("write", "bystander", {"answer_when go"});
  EXPECT_EQ(FailureOf(session.Call("write", "first", {"pad 200000"})), "unknown/frame_too_large");
  EXPECT_EQ(
      FailureOf(session.Call("write", "last",
                             {R"(print {"jsonrpc":"2.0","result":{"id":1,"text":")",
                              "print_filler 200000", "print \"},\"id\":$ID}\n", "no_answer"})),
      "unknown/frame_too_large");
  EXPECT_EQ(
      FailureOf(session.Call("write", "batched",
                             {R"(print [{"jsonrpc":"2.0","result":{"text":")",
                              "print_filler 200000", "print \"},\"id\":$ID}]\n", "no_answer"})),
      "unknown/frame_too_large");
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(bystander)));
  EXPECT_EQ(Workers().size(), 1);
}

TEST_F(WorkerOutputTest, AnEndlessLineTakesBoundedMemory) {
  constexpr size_t kLineBytes = size_t{128} << 20;
  Command command = Understudy(Words{"--max-frame", "64KiB", "--"} + Server());
  command.environment.emplace_back("ASAN_OPTIONS=quarantine_size_mb=1");
  Session& session = Open(command);
  const size_t before = PeakMemoryBytes(session.process().pid());
  const Words script = {R"(print {"jsonrpc":"2.0","result":{"text":")",
                        "print_filler " + std::to_string(kLineBytes), "print \"},\"id\":$ID}\n",
                        "no_answer"};
  EXPECT_EQ(FailureOf(session.Call("write", "a", script)), "unknown/frame_too_large");
  EXPECT_LT(PeakMemoryBytes(session.process().pid()) - before, kLineBytes / 2);
}

TEST_F(WorkerOutputTest, AResponseNestedTooDeepFailsItsCallAlone) {
  Session& session = Start();
  const std::string deep = std::string(1100, '[') + std::string(1100, ']');
  const std::string print = R"(print {"jsonrpc":"2.0","result":{"a":)" + deep + "},\"id\":$ID}\n";
  EXPECT_EQ(FailureOf(session.Call("write", "a", {print, "no_answer"})), "unknown/frame_too_large");
  EXPECT_TRUE(Succeeded(session.Call("write", "b")));
}

TEST_F(WorkerOutputTest, AChangeAnnouncedAfterEveryListingStartsNoLoop) {
  Session& session = Start({}, {"announce"});
  // Each round trip would give a loop the time for one more listing.
  for (int i = 0; i < 200; ++i) session.Ask("ping");
  EXPECT_LT(Logged("tools/list").size(), 30);
}

TEST_F(WorkerOutputTest, DeclaredListsCanChangeAndContractsArePrivate) {
  Session& session = Launch(Understudy(Words{"--"} + Server()));
  const std::string capabilities = JsonAt(session.Initialize(), "result.capabilities");
  EXPECT_EQ(JsonAt(capabilities, "tools.listChanged"), "true");
  EXPECT_EQ(JsonAt(capabilities, "resources.listChanged"), "true");
  EXPECT_EQ(JsonAt(capabilities, "prompts"), "");
  const std::string tools = Join(session.ListTools(), "\n");
  EXPECT_THAT(tools, HasSubstr(R"({"name":"pin","inputSchema":{"type":"object"}})"));
  EXPECT_THAT(tools, Not(HasSubstr("_meta")));
}

TEST_F(WorkerOutputTest, StderrIsForwardedUnlessDiscarded) {
  for (const std::string mode : {"forward", "discard"}) {
    Session& session = Start({"--worker-stderr", mode});
    session.Call("write", "a", {"complain a-warning"});
    if (mode == "forward") session.AwaitStderr("a-warning");
    session.CloseInput();
    session.AwaitExit();
    EXPECT_EQ(session.Stderr().find("a-warning") != std::string::npos, mode == "forward");
  }
}

}  // namespace
}  // namespace understudy::test
