// Several sessions of one server: their turns, and --share.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/compose.h"
#include "shells/testing/hub/client.h"

namespace understudy::hub {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using ::testing::SizeIs;

constexpr std::string_view kQuestion =
    R"({"jsonrpc":"2.0","id":7,"method":"elicitation/create","params":{}})";

Plan WithTurns(bool share) {
  Plan plan;
  plan.settings.turns = true;
  plan.settings.share = share;
  return plan;
}

Plan Shared() { return WithTurns(/*share=*/true); }

// The params of each message with this method.
std::vector<std::string> Received(const Rig& rig, size_t process, Method method,
                                  std::string_view member = "uri") {
  std::vector<std::string> values;
  for (const Frame& frame : rig.process(process).received) {
    if (frame->method == method) values.push_back(frame->body[member].String());
  }
  return values;
}

// Answers the latest request in that reply.
void AnswerQuestion(Client& client, ExchangeId exchange, std::string_view result) {
  const std::string question = client.rig->reply(exchange).messages.back().line;
  client.Post(ComposeResult(JsonView(question)["id"].text(), result).view());
}

TEST(Turns, WritesOfTwoSessionsGoOneAfterTheOtherAndALongOneGivesWay) {
  Rig rig(WithTurns(/*share=*/false));
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  ann.Call("add_note");
  bob.Call("get_note");
  bob.Call("add_note");
  EXPECT_THAT(rig.process(2).calls, SizeIs(1));
  rig.Answer(1);
  EXPECT_THAT(rig.process(2).calls, SizeIs(2));
  ann.Call("add_note");
  EXPECT_THAT(rig.process(1).calls, IsEmpty());
  rig.Pass(1s);
  EXPECT_THAT(rig.process(1).calls, SizeIs(1));
  Client cat = Joined(rig, "cat");
  rig.AnswerAll();
  Outcome(cat, "add_note");
  EXPECT_THAT(Split(rig.log(), '\n'), testing::Contains(HasSubstr("add --share")).Times(1));
}

TEST(Turns, ASessionThatBreaksHoldsNobodyUp) {
  Rig rig(WithTurns(/*share=*/false));
  Joined(rig, "ann").Call("add_note");
  Joined(rig, "bob").Call("add_note");
  rig.Break(SessionNumber{1});
  EXPECT_THAT(rig.process(2).calls, SizeIs(1));
}

TEST(Turns, AWorkerThatWasSentNoWriteDoesNotSaveOverAnothers) {
  Rig rig(WithTurns(/*share=*/false));
  Joined(rig, "alone").Delete();
  Client early = Joined(rig, "early");
  Client writer = Joined(rig, "writer");
  Outcome(writer, "add_note");
  Client late = Joined(rig, "late");
  for (Client* client : {&writer, &early, &late}) client->Delete();
  std::vector<bool> saved;
  for (size_t process = 1; process <= 4; ++process)
    saved.push_back(rig.process(process).was_let_save);
  EXPECT_THAT(saved, ElementsAre(true, false, true, false));
}

TEST(Share, TheServerSeesOneOpeningAndOneWriteAtATime) {
  Rig rig(Shared());
  Client ann = Joined(rig, "ann");
  Client bob{.rig = &rig, .name = "bob", .capabilities = "{}"};
  const ExchangeId opening = bob.Open("2025-03-26");
  bob.Confirm(opening);
  EXPECT_THAT(rig.reply(opening).Text(), HasSubstr("2025-03-26"));
  const ExchangeId anns = ann.Call("add_note", R"({"of":"ann"})");
  const ExchangeId bobs = bob.Call("add_note", R"({"of":"bob"})");
  EXPECT_THAT(rig.process(1).calls, SizeIs(1));
  rig.AnswerAll();
  EXPECT_THAT(rig.reply(anns).Text(), AllOf(HasSubstr(R"("id":1,)"), HasSubstr(R"("of":"ann")")));
  EXPECT_THAT(rig.reply(bobs).Text(), AllOf(HasSubstr(R"("id":1,)"), HasSubstr(R"("of":"bob")")));
  EXPECT_EQ(rig.last_process(), 1U);
  EXPECT_THAT(Received(rig, 1, Method::kInitialize), SizeIs(1));
  EXPECT_THAT(Received(rig, 1, Method::kInitialized), SizeIs(1));
}

TEST(Share, ACancellationOrADepartureEndsOnlyThatClientsCalls) {
  Rig rig(Shared());
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  ann.Call("get_note");
  ann.Call("get_note");
  const ExchangeId bobs = bob.Call("get_note");
  ann.Cancel(1);
  EXPECT_THAT(rig.process(1).calls, SizeIs(2));
  ann.Delete();
  EXPECT_THAT(rig.process(1).calls, SizeIs(1));
  rig.AnswerAll();
  EXPECT_THAT(rig.reply(bobs).Text(), HasSubstr("done"));
}

TEST(Share, ABatchIsAnsweredAsOne) {
  Rig rig(Shared());
  const ExchangeId batch =
      Joined(rig, "ann")
          .Post(
              R"([{"jsonrpc":"2.0","id":1,"method":"ping"},{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"get_note"}}])");
  rig.AnswerAll();
  const std::string answer = rig.reply(batch).Text();
  EXPECT_THAT(JsonView(answer).Elements(), SizeIs(2));
}

TEST(Share, AQuestionGoesToTheOneClientWhoseCallRunsAndIsOtherwiseRefused) {
  Rig rig(Shared());
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  const ExchangeId anns = ann.Call("add_note");
  const ExchangeId waiting = bob.Call("add_note");
  rig.Say(1, kQuestion);
  AnswerQuestion(ann, anns, R"({"action":"accept"})");
  EXPECT_THAT(rig.process(1).received.back().text().view(),
              AllOf(HasSubstr(R"("id":7)"), HasSubstr("accept")));
  rig.Pass(1s);
  rig.Say(1, kQuestion);
  EXPECT_THAT(rig.process(1).received.back().text().view(), HasSubstr("not certain"));
  EXPECT_THAT(rig.reply(waiting).Text(), Not(HasSubstr("elicitation")));
}

TEST(Share, SubscriptionsAreCountedAndLogLevelsKeptApart) {
  Rig rig(Shared());
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  const ExchangeId anns = ann.Get();
  const ExchangeId bobs = bob.Get();
  for (Client* client : {&ann, &bob}) client->Ask("resources/subscribe", R"({"uri":"note:1"})");
  ann.Ask("resources/unsubscribe", R"({"uri":"note:1"})");
  ann.Ask("logging/setLevel", R"({"level":"debug"})");
  bob.Ask("logging/setLevel", R"({"level":"error"})");
  rig.Say(1, ComposeNotification(Method::kResourceUpdated, R"({"uri":"note:1"})").view());
  rig.Say(1, R"({"jsonrpc":"2.0","method":"notifications/message","params":{"level":"info"}})");
  EXPECT_THAT(rig.reply(anns).Text(), AllOf(HasSubstr("info"), Not(HasSubstr("note:1"))));
  EXPECT_THAT(rig.reply(bobs).Text(), AllOf(Not(HasSubstr("info")), HasSubstr("note:1")));
  EXPECT_THAT(Received(rig, 1, Method::kSetLevel, "level"), ElementsAre("debug", "debug"));
  EXPECT_THAT(Received(rig, 1, Method::kUnsubscribe), IsEmpty());
  bob.Delete();
  EXPECT_THAT(Received(rig, 1, Method::kUnsubscribe), ElementsAre("note:1"));
}

TEST(Share, AClientThatHasSetNoLogLevelIsNotSilencedByAnother) {
  Rig rig(Shared());
  Joined(rig, "ann").Ask("logging/setLevel", R"({"level":"error"})");
  Joined(rig, "bob").Delete();
  EXPECT_THAT(Received(rig, 1, Method::kSetLevel, "level"), ElementsAre("error", "info", "error"));
}

TEST(Share, RootsThatAreFirstAskedForInACallAreThatCallersOrNobodys) {
  for (const bool both_call : {false, true}) {
    Rig rig(Shared());
    Client ann = Joined(rig, "ann", R"({"roots":{}})");
    Client bob = Joined(rig, "bob", R"({"roots":{}})");
    const ExchangeId anns = both_call ? ann.Call("get_note") : ann.Get();
    const ExchangeId bobs = bob.Call("get_note");
    rig.Say(1, ComposeRequest(R"("roots")", Method::kRootsList, {}).view());
    AnswerQuestion(ann, anns, R"({"roots":[{"uri":"file:///ann"}]})");
    AnswerQuestion(bob, bobs, R"({"roots":[{"uri":"file:///bob"}]})");
    EXPECT_EQ(rig.process(1).roots, both_call ? "" : R"([{"uri":"file:///bob"}])");
    rig.AnswerAll();
    EXPECT_THAT(Outcome(ann, "get_note"), Not(HasSubstr("file:///bob")));
    EXPECT_THAT(Outcome(bob, "get_note"), AllOf(HasSubstr("done"), Not(HasSubstr("file:///ann"))));
  }
}

TEST(Share, ATaskBelongsToTheClientThatBeganIt) {
  Rig rig(Shared());
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  const ExchangeId bobs = bob.Get();
  ann.Ask("tools/call", R"({"name":"get_note","task":{}})");
  rig.Say(1, ComposeResult(rig.process(1).calls.at(0)->id_text.text(),
                           R"({"task":{"taskId":"t1","status":"working"}})")
                 .view());
  const ExchangeId anns = ann.Get();
  rig.Say(1, ComposeNotification(Method::kProgress,
                                 Cat(R"({"progress":1,"progressToken":)",
                                     rig.process(1).calls.at(0)->progress_token.text(), "}"))
                 .view());
  EXPECT_THAT(rig.reply(anns).Text(), HasSubstr(R"("progressToken":1)"));
  rig.Say(1,
          ComposeNotification(Method::kTaskStatus, R"({"taskId":"t1","status":"working"})").view());
  EXPECT_THAT(rig.reply(bob.Ask("tasks/cancel", R"({"taskId":"t1"})")).Text(),
              HasSubstr("Task not found"));
  ann.Ask("tasks/get", R"({"taskId":"t1"})");
  EXPECT_THAT(Received(rig, 1, Method::kTasksGet, "taskId"), ElementsAre("t1"));
  EXPECT_THAT(rig.reply(bobs).Text(), IsEmpty());
}

TEST(Share, EveryClientIsToldOfARestartAndOnlyOneThatSetSomethingUpIsRefused) {
  Rig rig(Shared(), {.tools = {"get_note", "add_note", "act_as"}});
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  EXPECT_THAT(Outcome(ann, "act_as"), Not(HasSubstr("[understudy]")));
  Outcome(bob, "add_note");
  rig.Crash(1);
  rig.Pass(1s);
  EXPECT_THAT(Outcome(bob, "add_note"), AllOf(HasSubstr("done"), HasSubstr("was restarted")));
  EXPECT_THAT(Outcome(ann, "add_note"), HasSubstr("state_lost"));
}

TEST(Share, ClientsWithOtherRootsGetAnotherWorkerIfTheServerAsks) {
  Rig rig(Shared(), {.asks_for_roots = true});
  const auto call_with = [&](const std::string& root) {
    Client client = Joined(rig, "client", R"({"roots":{}})");
    const ExchangeId call = client.Call("add_note");
    AnswerQuestion(client, call, Cat(R"({"roots":[{"uri":")", root, R"("}]})"));
    rig.AnswerAll();
    return rig.reply(call).Text();
  };
  EXPECT_THAT(call_with("file:///a"), AllOf(HasSubstr(R"("process":1)"), HasSubstr("file:///a")));
  EXPECT_THAT(call_with("file:///b"), AllOf(HasSubstr(R"("process":2)"), HasSubstr("file:///b")));
  EXPECT_THAT(call_with("file:///a"), HasSubstr(R"("process":1)"));
}

TEST(Share, OtherCapabilitiesGetAnotherWorkerOnlyIfATrialShowsOtherTools) {
  for (const bool differs : {false, true}) {
    Rig rig(Shared(), {.has_a_tool_for_sampling = differs});
    Joined(rig, "ann");
    Client bob = Joined(rig, "bob", R"({"sampling":{}})");
    EXPECT_TRUE(rig.process(2).trial);
    EXPECT_THAT(Outcome(bob, "get_note"), HasSubstr(differs ? R"("process":3)" : R"("process":1)"));
  }
}

TEST(Share, AHandshakeReplacesAModernWorkerWhoseClientsGoOnInIt) {
  Rig rig(Shared());
  Client modern{&rig, "modern"};
  EXPECT_THAT(Outcome(modern, "add_note"), HasSubstr(R"("process":1)"));
  Client old = Joined(rig, "old");
  EXPECT_THAT(Outcome(old, "add_note"), HasSubstr(R"("process":2)"));
  EXPECT_THAT(
      Outcome(modern, "add_note"),
      AllOf(HasSubstr(R"("process":2)"), HasSubstr("resultType"), HasSubstr("was restarted")));
  EXPECT_THAT(rig.Running(), ElementsAre(2));

  const ExchangeId listen = modern.Ask("subscriptions/listen",
                                       R"({"notifications":{"resourceSubscriptions":["note:1"]}})");
  rig.Say(2, ComposeNotification(Method::kResourceUpdated, R"({"uri":"note:1"})").view());
  EXPECT_THAT(rig.reply(listen).messages, SizeIs(2));
  rig.HangUp(listen);
  EXPECT_THAT(Received(rig, 2, Method::kUnsubscribe), ElementsAre("note:1"));
}

TEST(Share, AServerThatRefusesHandshakesIsAskedOnlyOnce) {
  Rig rig(Shared(), {.shakes_hands = false});
  Client modern{&rig, "modern"};
  Client old{&rig, "old"};
  for (int attempt = 0; attempt < 3; ++attempt) {
    EXPECT_THAT(Outcome(modern, "add_note"), HasSubstr("done"));
    EXPECT_FALSE(old.Join());
  }
  EXPECT_EQ(rig.last_process(), 3U);
}

TEST(Windows, OneThatLeavesIsStillAnsweredAndTheHubEndsSoonAfterTheLast) {
  Plan plan = Shared();
  plan.is_detached = true;
  plan.session_timeout = 1s;
  Rig rig(plan);
  const ExchangeId first = rig.OpenWindow();
  const ExchangeId second = rig.OpenWindow();
  for (const ExchangeId window : {first, second}) {
    rig.WriteFrom(window, ComposeRequest("0", Method::kInitialize,
                                         R"({"protocolVersion":"2025-11-25","capabilities":{}})")
                              .view());
    rig.WriteFrom(window, ComposeNotification(Method::kInitialized, {}).view());
    rig.WriteFrom(window, ComposeRequest("1", Method::kToolsCall, R"({"name":"get_note"})").view());
  }
  rig.CloseWindow(first);
  rig.WriteFrom(second, kFarewell);
  rig.Pass(5s);
  rig.AnswerAll();
  EXPECT_THAT(rig.reply(second).Text(), HasSubstr("done"));
  EXPECT_TRUE(rig.reply(second).is_over);
  EXPECT_FALSE(rig.finished());
  rig.Pass(1s);
  EXPECT_TRUE(rig.finished());
  EXPECT_TRUE(rig.process(1).was_let_save);
}

}  // namespace
}  // namespace understudy::hub
