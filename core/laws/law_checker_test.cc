// Plays the part of a core that breaks each law, to show that the checker notices.
#include "core/laws/law_checker.h"

#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <utility>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy::laws {
namespace {

constexpr WorkerId kFirst{1};
constexpr WorkerId kSecond{2};
constexpr WorkerId kThird{3};
constexpr int kPrivateId = 2147483647;

std::string Request(int id, std::string_view method, std::string_view params = "{}") {
  return Cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"method":")", method, R"(","params":)", params,
             "}");
}
std::string Call(int id, std::string_view tool) {
  return Request(id, "tools/call", Cat(R"({"name":")", tool, R"("})"));
}
std::string Notification(std::string_view method, std::string_view params = "{}") {
  return Cat(R"({"jsonrpc":"2.0","method":"notifications/)", method, R"(","params":)", params, "}");
}
std::string Result(int id, std::string_view result = "{}") {
  return Cat(R"({"jsonrpc":"2.0","id":)", id, R"(,"result":)", result, "}");
}
std::string NotStarted(int id) {
  return Result(id, R"({"isError":true,"_meta":{"understudy/failure":)"
                    R"({"outcome":"not_started","reason":"unavailable"}}})");
}

Action ToClient(std::string line) { return action::SendToClient{SharedText(std::move(line))}; }
Action To(WorkerId worker, std::string line) {
  return action::SendToWorker{worker, SharedText(std::move(line))};
}
Action Start(WorkerId worker) { return action::StartWorker{worker, std::nullopt}; }
Action Trial(WorkerId worker) { return action::StartWorker{worker, std::nullopt, /*trial=*/true}; }
Action Log(Occurrence occurrence, WorkerId worker) { return action::Log{occurrence, worker, ""}; }
Action Activate(WorkerId worker) { return Log(Occurrence::kWorkerActivated, worker); }

class LawCheckerTest : public testing::Test {
 protected:
  LawCheckerTest() { Begin({}); }

  void Begin(const Settings& settings) {
    checker_.emplace(settings);
    Step(event::Started{}, {Start(kFirst), Activate(kFirst)});
  }

  void Step(Event::What what, const std::vector<Action>& actions) {
    EXPECT_EQ(broken_, "") << "a law broke before the last step";
    Note(checker_->Check({Instant(), std::move(what)}, actions, deadline_));
  }
  void Rest() { Note(checker_->CheckAtRest()); }

  void Client(std::string_view line, const std::vector<Action>& actions = {}) {
    Step(event::ClientLine{decoder_.Decode(line)}, actions);
  }
  void Worker(WorkerId worker, std::string_view line, const std::vector<Action>& actions = {}) {
    Step(event::WorkerLine{worker, decoder_.Decode(line)}, actions);
  }
  void Forward(const std::string& line) { Client(line, {To(kFirst, line)}); }
  void Relay(const std::string& line) { Worker(kFirst, line, {ToClient(line)}); }

  void List(WorkerId worker) {
    Step(event::Tick{}, {To(worker, Request(kPrivateId, "tools/list"))});
    Worker(worker,
           Result(kPrivateId, R"({"tools":[{"name":"read","annotations":{"readOnlyHint":true}},)"
                              R"({"name":"put","annotations":{"idempotentHint":true}},)"
                              R"({"name":"write"}]})"));
  }

  void Crash(WorkerId worker) {
    Step(event::WorkerSpawned{worker, 1}, {});
    Step(event::WorkerExited{worker, 1, 0}, {action::SignalWorker{worker, Signal::kKill}});
  }

  void Replace(WorkerId lost, WorkerId successor, size_t unread = 0) {
    Crash(lost);
    Step(event::WorkerGone{lost, ByteCount{unread}}, {Start(successor)});
    List(successor);
    Step(event::Tick{}, {Activate(successor)});
  }

  void Send(WorkerId worker, std::string line) {
    Step(event::Tick{}, {To(worker, std::move(line))});
  }

  std::string broken_;  // The names of the laws.
  Deadline deadline_ = Instant(1h);

 private:
  void Note(const std::vector<Violation>& violations) {
    for (const Violation& violation : violations) broken_ += NameOf(violation.law);
  }

  std::optional<LawChecker> checker_;
  Decoder decoder_{Decoder::Source::kClient};
};

TEST_F(LawCheckerTest, AcceptsAReplayedReadAndAnUnreadWrite) {
  List(kFirst);
  Forward(Call(1, "read"));
  Forward(Call(2, "write"));
  Replace(kFirst, kSecond, Call(2, "write").size() + 1);
  for (const auto& [id, tool] : {std::pair{1, "read"}, {2, "write"}}) {
    Send(kSecond, Call(id, tool));
    Worker(kSecond, Result(id), {ToClient(Result(id))});
  }
  Rest();
  EXPECT_EQ(broken_, "");
}

TEST_F(LawCheckerTest, AcceptsABatchThatRepeatsAnId) {
  Client(Cat("[", Call(1, "read"), ",", Call(1, "write"), "]"), {To(kFirst, Call(1, "read"))});
  Worker(kFirst, Result(1),
         {ToClient(Cat(R"([{"jsonrpc":"2.0","id":1,"error":{"code":-32600}},)", Result(1), "]"))});
  Rest();
  EXPECT_EQ(broken_, "");
}

TEST_F(LawCheckerTest, CatchesASecondAnswer) {
  Forward(Call(1, "read"));
  Relay(Result(1));
  Relay(Result(1));
  EXPECT_EQ(broken_, "One answer");
}

TEST_F(LawCheckerTest, CatchesAnAnswerAfterCancellation) {
  Forward(Call(1, "read"));
  Forward(Notification("cancelled", R"({"requestId":1})"));
  Relay(Result(1));
  EXPECT_EQ(broken_, "One answer");
}

TEST_F(LawCheckerTest, CatchesHalfABatch) {
  Client(Cat("[", Call(1, "read"), ",", Call(2, "read"), "]"), {To(kFirst, Call(1, "read"))});
  Worker(kFirst, Result(1), {ToClient(Cat("[", Result(1), "]"))});
  EXPECT_EQ(broken_, "One answer");
}

TEST_F(LawCheckerTest, CatchesARepeatedWriteOfWhichOneByteWasRead) {
  List(kFirst);
  Forward(Call(1, "write"));
  Replace(kFirst, kSecond, Call(1, "write").size());
  Send(kSecond, Call(1, "write"));
  EXPECT_EQ(broken_, "No unauthorised repeat");
}

TEST_F(LawCheckerTest, CatchesAReplayPastTheBudget) {
  List(kFirst);
  Forward(Call(1, "read"));
  Replace(kFirst, kSecond);
  Send(kSecond, Call(1, "read"));
  Replace(kSecond, kThird);
  Send(kThird, Call(1, "read"));
  EXPECT_EQ(broken_, "No unauthorised repeat");
}

TEST_F(LawCheckerTest, CatchesAReplayThatCouldUndoALaterWrite) {
  List(kFirst);
  Forward(Call(1, "put"));
  Forward(Call(2, "write"));
  Relay(Result(2));
  Replace(kFirst, kSecond);
  Send(kSecond, Call(1, "put"));
  EXPECT_EQ(broken_, "No unauthorised repeat");
}

TEST_F(LawCheckerTest, CatchesNotStartedWithoutProof) {
  Forward(Call(1, "write"));
  Crash(kFirst);
  Step(event::WorkerGone{kFirst, std::nullopt}, {ToClient(NotStarted(1))});
  EXPECT_EQ(broken_, "Honest failure");
}

TEST_F(LawCheckerTest, CatchesARespelledNumber) {
  Forward(Call(1, "read"));
  Worker(kFirst, Result(1, R"({"n":1.10})"), {ToClient(Result(1, R"({"n":1.1})"))});
  EXPECT_EQ(broken_, "Transparency");
}

TEST_F(LawCheckerTest, CatchesAnAlteredCall) {
  Client(Call(1, "read"), {To(kFirst, Call(1, "write"))});
  EXPECT_EQ(broken_, "Transparency");
}

TEST_F(LawCheckerTest, CatchesACallbacksAnswerReachingASuccessor) {
  Worker(kFirst, Request(0, "roots/list"), {ToClient(Request(1, "roots/list"))});
  Replace(kFirst, kSecond);
  Worker(kSecond, Request(0, "roots/list"), {ToClient(Request(2, "roots/list"))});
  Client(Result(1), {To(kSecond, Result(0))});
  EXPECT_EQ(broken_, "Transparency");
}

TEST_F(LawCheckerTest, CatchesACandidatesNotification) {
  Step(event::Tick{}, {Start(kSecond)});
  Worker(kSecond, Notification("message"), {ToClient(Notification("message"))});
  EXPECT_EQ(broken_, "Isolation");
}

TEST_F(LawCheckerTest, CatchesAPrivateAnswerGivenToACallOfTheSameId) {
  Send(kFirst, Request(kPrivateId, "tools/list"));
  Client(Call(kPrivateId, "read"));
  Relay(Result(kPrivateId));
  EXPECT_EQ(broken_, "Isolation");
}

TEST_F(LawCheckerTest, CatchesASuccessorWithoutTheHandshake) {
  Forward(Request(1, "initialize"));
  Relay(Result(1, R"({"protocolVersion":"2025-11-25"})"));
  Replace(kFirst, kSecond);
  Client(Call(2, "read"), {To(kSecond, Call(2, "read"))});
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(LawCheckerTest, CatchesASuccessorWithoutASubscription) {
  Forward(Request(1, "resources/subscribe", R"({"uri":"file:///a"})"));
  Relay(Result(1));
  Replace(kFirst, kSecond);
  Client(Call(2, "read"), {To(kSecond, Call(2, "read"))});
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(LawCheckerTest, CatchesASuccessorWithoutAListenThatWasAcknowledgedLate) {
  Forward(Request(1, "subscriptions/listen"));
  Step(event::Tick{},
       {Log(Occurrence::kWorkerRetiring, kFirst), Start(kSecond), Activate(kSecond)});
  Client(Request(2, "ping"), {To(kSecond, Request(2, "ping"))});
  Relay(Notification("subscriptions/acknowledged",
                     R"({"_meta":{"io.modelcontextprotocol/subscriptionId":1}})"));
  Client(Request(3, "ping"), {To(kSecond, Request(3, "ping"))});
  EXPECT_EQ(broken_, "Whole restoration");
}

class OneWriterTest : public LawCheckerTest {
 protected:
  OneWriterTest() { List(kFirst); }

  void Write() {
    Forward(Call(1, "write"));
    Relay(Result(1));
  }
  void Do(const Action& action) { Step(event::Tick{}, {action}); }
};

TEST_F(OneWriterTest, OnlyATrialStartsBesideAWorkerThatCouldWrite) {
  Do(Start(kSecond));
  EXPECT_EQ(broken_, "One writer");
}

TEST_F(OneWriterTest, NoCopyStartsDuringAWrite) {
  Forward(Call(1, "write"));
  Do(Trial(kSecond));
  EXPECT_EQ(broken_, "One writer");
}

TEST_F(OneWriterTest, NoWriteRunsWhileACopyStarts) {
  Do(Trial(kSecond));
  Forward(Call(1, "write"));
  EXPECT_EQ(broken_, "One writer");
}

TEST_F(OneWriterTest, ACopyThatStartedBesideAWriterNeverServes) {
  Write();
  Do(Trial(kSecond));
  Do(Activate(kSecond));
  Client(Call(2, "read"), {To(kSecond, Call(2, "read"))});
  EXPECT_EQ(broken_, "One writer");
}

TEST_F(OneWriterTest, ATrialIsNotLetSave) {
  Do(Trial(kSecond));
  Do(action::CloseWorkerInput{kSecond});
  EXPECT_EQ(broken_, "One writer");
}

TEST_F(OneWriterTest, AWriterIsNotKilledOutright) {
  Write();
  Do(action::SignalWorker{kFirst, Signal::kKill});
  EXPECT_EQ(broken_, "One writer");
}

class ToldFirstTest : public OneWriterTest {
 protected:
  ToldFirstTest() { Do(Log(Occurrence::kContextLost, kFirst)); }
};

TEST_F(ToldFirstTest, NoWriteRunsUntold) {
  Forward(Call(1, "write"));
  EXPECT_EQ(broken_, "Told first");
}

class CancelledSubscriptionTest : public LawCheckerTest {
 protected:
  CancelledSubscriptionTest() { with_timeout_.request_timeout = 1s; }

  void SubscribeInABatch() {
    Client(Cat("[", subscribe_, ",", Call(2, "read"), "]"), {To(kFirst, subscribe_)});
  }
  void CancelUnasked() { Send(kFirst, Notification("cancelled", R"({"requestId":1})")); }
  void GoOnWithoutTheSubscription() {
    Replace(kFirst, kSecond);
    Client(Call(3, "read"), {To(kSecond, Call(3, "read"))});
  }

  const std::string subscribe_ = Request(1, "resources/subscribe", R"({"uri":"file:///a"})");
  Settings with_timeout_;
};

TEST_F(CancelledSubscriptionTest, ExcusesAMemberOfABatchThatTimedOut) {
  Begin(with_timeout_);
  SubscribeInABatch();
  CancelUnasked();
  Worker(kFirst, Result(1));
  GoOnWithoutTheSubscription();
  EXPECT_EQ(broken_, "");
}

TEST_F(CancelledSubscriptionTest, DoesNotExcuseOneThatWasAnsweredInTime) {
  Begin(with_timeout_);
  SubscribeInABatch();
  Worker(kFirst, Result(1));
  GoOnWithoutTheSubscription();
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(CancelledSubscriptionTest, DoesNotExcuseOneWhereNothingTimesOut) {
  SubscribeInABatch();
  CancelUnasked();
  Worker(kFirst, Result(1));
  GoOnWithoutTheSubscription();
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(CancelledSubscriptionTest, DoesNotExcuseOneThatTheClientSawSucceed) {
  Begin(with_timeout_);
  Forward(subscribe_);
  CancelUnasked();
  Relay(Result(1));
  GoOnWithoutTheSubscription();
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(CancelledSubscriptionTest, DoesNotExcuseOneThatTheClientSawSucceedInABatch) {
  Begin(with_timeout_);
  Client(Cat("[", subscribe_, "]"), {To(kFirst, subscribe_)});
  CancelUnasked();
  Worker(kFirst, Result(1), {ToClient(Cat("[", Result(1), "]"))});
  GoOnWithoutTheSubscription();
  EXPECT_EQ(broken_, "Whole restoration");
}

TEST_F(LawCheckerTest, CatchesCallsOutOfOrder) {
  Client(Call(1, "write"));
  Forward(Call(2, "write"));
  Send(kFirst, Call(1, "write"));
  EXPECT_EQ(broken_, "Order");
}

TEST_F(LawCheckerTest, CatchesAFailedCandidateStoppingTheActiveWorker) {
  Step(event::Tick{}, {Start(kSecond)});
  Step(event::WorkerExited{kSecond, 1, 0},
       {Log(Occurrence::kCandidateFailed, kSecond), action::CloseWorkerInput{kFirst}});
  EXPECT_EQ(broken_, "Last known good");
}

TEST_F(LawCheckerTest, CatchesTooManyCallsInFlight) {
  Settings settings;
  settings.max_in_flight = 1;
  Begin(settings);
  Forward(Call(1, "read"));
  Forward(Call(2, "read"));
  EXPECT_EQ(broken_, "Bounds");
}

TEST_F(LawCheckerTest, CatchesAHoldWithNoDeadline) {
  deadline_.reset();
  Client(Call(1, "read"));
  EXPECT_EQ(broken_, "Bounds");
}

TEST_F(LawCheckerTest, ALimitThatIsOffExcusesOnlyItsOwnWait) {
  Settings settings;
  settings.startup_timeout = settings.drain_timeout = std::nullopt;
  Begin(settings);
  deadline_.reset();
  Client(Call(1, "read"));
  EXPECT_EQ(broken_, "Bounds");
}

TEST_F(LawCheckerTest, CatchesAStartThatDoesNotAwaitOnStop) {
  Settings settings;
  settings.runs_on_stop = true;
  Begin(settings);
  Crash(kFirst);
  Step(event::WorkerGone{kFirst, ByteCount{}}, {action::RunOnStop{kFirst}, Start(kSecond)});
  EXPECT_EQ(broken_, "Order");
}

TEST_F(LawCheckerTest, CatchesACheckpointThatNoWorkerGave) {
  Send(kFirst, Request(kPrivateId, "understudy/restore", R"({"version":1,"state":{}})"));
  EXPECT_TRUE(broken_.ends_with("Whole restoration")) << broken_;
}

TEST_F(LawCheckerTest, CatchesTwoCheckpointsAtOnce) {
  Send(kFirst, Request(kPrivateId, "understudy/checkpoint"));
  Send(kFirst, Request(kPrivateId - 1, "understudy/checkpoint"));
  EXPECT_EQ(broken_, "Bounds");
}

TEST_F(LawCheckerTest, CatchesACallThatIsNeverAnswered) {
  Forward(Call(1, "read"));
  Rest();
  EXPECT_EQ(broken_, "Progress");
}

TEST_F(LawCheckerTest, CatchesARetiredWorkerThatStays) {
  Step(event::Tick{},
       {Start(kSecond), Log(Occurrence::kWorkerRetiring, kFirst), Activate(kSecond)});
  Rest();
  EXPECT_EQ(broken_, "Progress");
}

}  // namespace
}  // namespace understudy::laws
