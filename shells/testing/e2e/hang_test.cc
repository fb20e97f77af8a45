// Cancellation, timeouts, and when silence condemns a worker. Each short limit here is one that
// the test wants to expire, so a slow machine changes no outcome.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using HangTest = EndToEndTest;

TEST_F(HangTest, ACancellationIsForwarded) {
  Session& session = Start();
  const std::string id = session.BeginCall("write", "a", {"no_answer"});
  AwaitRun("write", "a");
  session.Send(Cancellation(id));
  AwaitLogged("notifications/cancelled");
}

TEST_F(HangTest, AWorkerThatAnswersTheProbeLivesAndItsSlotIsFreed) {
  Session& session = Start({"--cancel-grace", "100ms", "--max-in-flight", "1"});
  const std::string id = session.BeginCall("write", "a", {"no_answer"});
  AwaitRun("write", "a");
  session.Send(Cancellation(id));
  session.WaitUntil("the slot is free", [&] { return Succeeded(session.Call("write", "b")); });
  EXPECT_EQ(Workers().size(), 1);
}

TEST_F(HangTest, SilenceAfterACancelledReadCondemnsTheWorker) {
  Session& session = Start({"--cancel-grace", "100ms", "--hang-timeout", "60m"});
  const std::string id = session.BeginCall("read", "stuck", {"hang"});
  AwaitRun("read", "stuck");
  session.Send(Cancellation(id));
  EXPECT_TRUE(Succeeded(session.Call("write", "behind")));
  AwaitGone(Workers().at(0));
  EXPECT_EQ(Runs("read", "stuck"), 1);
}

TEST_F(HangTest, ACancelledWriteIsGivenTheHangTimeout) {
  const auto cancel_a_stuck_write = [&](const std::string& hang_timeout) -> Session& {
    Session& session = Start({"--cancel-grace", "20ms", "--hang-timeout", hang_timeout});
    const std::string id = session.BeginCall("write", hang_timeout, {"block_until go"});
    AwaitRun("write", hang_timeout);
    session.Send(Cancellation(id));
    session.AwaitInputRead();
    return session;
  };
  Session& patient = cancel_a_stuck_write("60m");
  // By the time that this one gives up, the other has been silent for many graces.
  Session& impatient = cancel_a_stuck_write("500ms");
  EXPECT_TRUE(Succeeded(impatient.Call("write", "behind")));
  EXPECT_EQ(Runs("write", "behind"), 1);
  folder().Write("go");
  EXPECT_EQ(Reported(patient.Call("write", "behind"), "pid"), std::to_string(Workers().at(0)));
}

TEST_F(HangTest, AWriteThatIsStillWantedOutlastsEveryLimit) {
  const Words limits{"--cancel-grace", "20ms", "--hang-timeout", "100ms"};
  Session& session = Start(limits);
  const std::string read = session.BeginCall("read", "short", {"no_answer"});
  const std::string write = session.BeginCall("write", "long", {"block_until go"});
  AwaitRun("write", "long");
  session.Send(Cancellation(read));
  session.AwaitInputRead();
  // By the time that this one is replaced, the other has been silent for longer.
  Session& clock = Start(limits);
  const std::string stuck = clock.BeginCall("write", "stuck", {"hang"});
  AwaitRun("write", "stuck");
  clock.Send(Cancellation(stuck));
  EXPECT_TRUE(Succeeded(clock.Call("read")));
  folder().Write("go");
  EXPECT_TRUE(Succeeded(session.Await(write)));
}

TEST_F(HangTest, ASilentCallTimesOutAndIsThenTreatedAsCancelled) {
  // The handshake is subject to the limit too, so it cannot be very short.
  Session& session =
      Start({"--request-timeout", "3s", "--cancel-grace", "100ms", "--stop-grace", "200ms"});
  EXPECT_EQ(FailureOf(session.Call("read", "stuck", {"hang"})), "unknown/timeout");
  EXPECT_TRUE(Succeeded(session.Call("write", "after")));
  AwaitGone(Workers().at(0));
  EXPECT_EQ(Runs("read", "stuck"), 1);
}

TEST_F(HangTest, AStuckHandshakeCondemnsTheWorker) {
  Session& session =
      Launch(Understudy(Words{"--request-timeout", "500ms", "--stop-grace", "200ms", "--"} +
                        Server({"await=never"})));
  AwaitLogged("start");
  EXPECT_NE(FailureOf(session.Initialize()), "");
  AwaitGone(Workers().at(0));
}

TEST_F(HangTest, AWorkerThatTakesNoInputIsCondemned) {
  Session& session = Start({"--write-timeout", "2s"});
  const std::string stuck = session.BeginCall("write", "stuck", {"hang"});
  AwaitRun("write", "stuck");
  const std::string filler = R"("filler":)" + Quote(std::string(size_t{3} << 20, 'x'));
  EXPECT_TRUE(Succeeded(session.Ask("tools/call", ToolParams("write", "big", {}, filler))));
  EXPECT_EQ(FailureOf(session.Await(stuck)), "unknown/worker_lost");
}

TEST_F(HangTest, OnlySuccessorsHaveAStartDeadline) {
  const Command command =
      Understudy(Words{"--startup-timeout", "100ms", "--"} + Server({"await=go"}));
  Session& waiting =
      Launch(Understudy(Words{"--startup-timeout", "100ms", "--"} + Server({"await=downloaded"})));
  waiting.Send(InitializeRequest("1"));
  AwaitLogged("start");

  folder().Write("go");
  Session& session = Open(command);
  folder().Remove("go");
  CrashWorker(session);
  EXPECT_EQ(FailureOf(session.Call("write", "a")), "not_started/unavailable");

  folder().Write("downloaded");
  EXPECT_EQ(TextAt(waiting.Await("1"), "result.serverInfo.name"), "scripted");
  EXPECT_TRUE(IsRunning(Workers().at(0)));
}

}  // namespace
}  // namespace understudy::test
