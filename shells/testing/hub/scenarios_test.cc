// What the hub does, case by case. Which stream carries a message is in core/hub/delivery_test.cc.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "shells/testing/hub/client.h"

namespace understudy::hub {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;

constexpr bool kSignsIds = true;

Habits WithSetup() { return {.tools = {"get_note", "add_note", "act_as"}}; }

TEST(Hub, EachHandshakeGetsAWorkerWhichEndsWithItsSession) {
  Rig rig;
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  EXPECT_THAT(Outcome(ann, "add_note"), HasSubstr(R"("process":1)"));
  EXPECT_THAT(Outcome(bob, "add_note"), HasSubstr(R"("process":2)"));
  EXPECT_EQ(rig.reply(ann.Delete()).status, 200);
  EXPECT_THAT(rig.Running(), ElementsAre(2));
  EXPECT_EQ(rig.reply(ann.Call("get_note")).status, 404);
  rig.Pass(30min);
  EXPECT_EQ(rig.hub().sessions(), 0U);
  EXPECT_THAT(rig.log(), HasSubstr("session 1: closing: its client has ended it"));
  EXPECT_THAT(rig.log(), HasSubstr("session 2: closing: it was unused for 30"));
}

TEST(Hub, AtTheLimitTheLongestIdleSessionEndsBeforeTheNextStarts) {
  Rig rig({.settings = {}, .max_sessions = 3});
  Client listener = Joined(rig, "listener");
  listener.Get();
  Client recent = Joined(rig, "recent");
  Client idle = Joined(rig, "idle");
  rig.Pass(1s);
  Outcome(recent, "get_note");
  Client newcomer = Joined(rig, "newcomer");
  EXPECT_THAT(rig.Running(), ElementsAre(1, 2, 4));
  EXPECT_EQ(rig.reply(idle.Call("get_note")).status, 404);

  recent.Call("get_note");
  newcomer.Get();
  for (int attempt = 0; attempt < 3; ++attempt) {
    const ExchangeId opening = idle.Open();
    rig.Pass(1s);
    EXPECT_EQ(rig.reply(opening).status, 503);
  }
  EXPECT_EQ(rig.hub().refusals().by_status().at(503).count, 3U);
  rig.Pass(10s);
  idle.Open();
  rig.Pass(1s);
  EXPECT_THAT(rig.log(),
              HasSubstr("(--max-sessions), and each has a request or a stream open (and 2 more"));
}

TEST(Hub, ANewcomerWaitsForAHandshakeToEndAndForAHangUpToShow) {
  Rig rig({.settings = {}, .max_sessions = 1});
  Client ann{&rig, "ann"};
  const ExchangeId first = ann.Open();
  const ExchangeId second = Client{&rig, "bob"}.Open();
  ann.Confirm(first);
  const ExchangeId listening = ann.Get();
  EXPECT_THAT(Outcome(ann, "get_note"), HasSubstr("done"));
  EXPECT_EQ(rig.reply(second).status, 0);
  rig.HangUp(listening);
  EXPECT_EQ(rig.reply(second).status, 200);
}

TEST(Hub, AClientThatLeavesAQuestionOpenDoesNotKeepItsSession) {
  Rig rig;
  const ExchangeId call = Joined(rig, "ann").Call("add_note");
  rig.Say(1, R"({"jsonrpc":"2.0","id":1,"method":"elicitation/create","params":{}})");
  rig.HangUp(call);
  rig.Pass(1h);
  EXPECT_EQ(rig.hub().sessions(), 0U);
}

TEST(Hub, TheEventsOfTheLongestUnusedSessionGoFirst) {
  Plan plan;
  plan.settings.max_retained = Kibibytes(16);
  Rig rig(plan);
  Client idle = Joined(rig, "idle");
  Client live = Joined(rig, "live");
  const auto resumes = [&](Client& client) {
    const ExchangeId call =
        client.Call("get_note", Cat(R"({"text":")", std::string(3000, '.'), R"("})"));
    rig.Slow(call);
    rig.HangUp(call);
    rig.AnswerAll();
    return rig.reply(client.Get(rig.reply(call).messages.at(0).event_id)).Text();
  };
  EXPECT_THAT(resumes(idle), HasSubstr("done"));
  rig.Pass(1s);
  EXPECT_THAT(resumes(live), HasSubstr("done"));
}

TEST(Hub, AFailedCheckEndsOnlyItsOwnSession) {
  Rig rig;
  Client ann = Joined(rig, "ann");
  Client bob = Joined(rig, "bob");
  const ExchangeId anns = ann.Call("get_note");
  const ExchangeId bobs = bob.Call("get_note");
  rig.Break(SessionNumber{1});
  rig.AnswerAll();
  EXPECT_THAT(rig.reply(anns).Text(), HasSubstr(R"("outcome":"unknown")"));
  EXPECT_THAT(rig.reply(bobs).Text(), HasSubstr("done"));
  EXPECT_EQ(rig.reply(ann.Call("get_note")).status, 404);
}

TEST(Hub, AServerThatCannotStartIsNotReadyUntilItIsWorthAnotherTry) {
  Rig rig({}, {.starts = false});
  Client ann{&rig, "ann"};
  const ExchangeId opening = ann.Open();
  while (!rig.reply(opening).is_over) rig.Pass(1s);
  EXPECT_TRUE(rig.hub().failing());
  EXPECT_FALSE(rig.hub().IsReady(rig.now()));
  EXPECT_TRUE(rig.hub().IsReady(rig.now() + 10s));
  rig.habits().starts = true;
  EXPECT_TRUE(ann.Join());
  EXPECT_FALSE(rig.hub().failing());
}

TEST(Hub, AnAnswerComesInATypeThatItsClientAccepts) {
  Rig rig;
  Client ann = Joined(rig, "ann");
  ann.extra_headers["accept"] = "application/json";
  const ExchangeId slow = ann.Call("get_note");
  rig.Slow(slow);
  EXPECT_EQ(rig.reply(ann.Get()).status, 406);
  ann.extra_headers["accept"] = "text/event-stream";
  const ExchangeId quick = ann.Call("get_note");
  rig.AnswerAll();
  EXPECT_TRUE(rig.reply(slow).is_over && !rig.reply(slow).streams);
  EXPECT_TRUE(rig.reply(quick).is_over && rig.reply(quick).streams);
  ann.extra_headers["accept"] = "text/html";
  EXPECT_EQ(rig.reply(ann.Call("get_note")).status, 406);
}

TEST(Hub, OnlyAClientOfALateRevisionGetsAnEventWithoutAMessage) {
  Rig rig;
  for (const std::string_view revision : {"2025-06-18", "2025-11-25"}) {
    Client client{&rig, "ann"};
    client.Confirm(client.Open(revision));
    const ExchangeId call = client.Call("get_note");
    rig.Slow(call);
    EXPECT_EQ(rig.reply(call).messages.at(0).event_id.empty(), revision == "2025-06-18");
  }
}

TEST(Hub, ADrainLetsCallsFinishAndTakesNoNewSession) {
  Rig rig;
  Client ann = Joined(rig, "ann");
  rig.Signal();
  EXPECT_FALSE(rig.hub().IsReady(rig.now()));
  const ExchangeId call = ann.Call("add_note");
  rig.Pass(6s);
  EXPECT_EQ(rig.reply(Client{&rig, "bob"}.Open()).status, 503);
  EXPECT_FALSE(rig.finished());
  rig.AnswerAll();
  EXPECT_THAT(rig.reply(call).Text(), HasSubstr("done"));
  EXPECT_TRUE(rig.finished());
}

TEST(Hub, ARolloverOfAllSessionsHasOneOutcome) {
  Rig rig;
  rig.Rollover(Ticket{1});
  Joined(rig, "ann");
  Joined(rig, "bob");
  rig.Rollover(Ticket{2});
  rig.Pass(1min);
  ASSERT_EQ(rig.outcomes().size(), 2U);
  for (const auto& outcome : rig.outcomes())
    EXPECT_EQ(outcome.verdict, action::RolloverOutcome::Verdict::kActivated);
  EXPECT_GT(rig.Running().at(0), 2U);
}

TEST(JointRollovers, GiveTheWorstOutcomeOfTheSessionsThatStay) {
  using Verdict = action::RolloverOutcome::Verdict;
  JointRollovers rollovers;
  const auto report = [&](uint64_t session, bool is_ending, Verdict verdict) {
    return rollovers.OnOutcome(SessionNumber{session}, is_ending, {Ticket{1}, verdict, {}, {}});
  };
  rollovers.Begin(Ticket{1}, {SessionNumber{1}, SessionNumber{2}, SessionNumber{3}});
  EXPECT_FALSE(report(1, /*is_ending=*/true, Verdict::kRejected));
  EXPECT_FALSE(report(2, /*is_ending=*/false, Verdict::kDeferred));
  EXPECT_EQ(report(3, /*is_ending=*/false, Verdict::kActivated).value().verdict,
            Verdict::kDeferred);
}

TEST(ModernClients, ShareAWorkerWhoseToolsAreAllExcused) {
  Rig rig;
  Client ann{&rig, "ann"};
  Client bob{&rig, "bob"};
  const ExchangeId anns = ann.Call("get_note", R"({"of":"ann"})");
  const ExchangeId bobs = bob.Call("get_note", R"({"of":"bob"})");
  rig.Answer(1, 1);
  EXPECT_THAT(rig.reply(bobs).Text(), HasSubstr(R"("of":"bob")"));
  rig.HangUp(anns);
  EXPECT_THAT(rig.process(1).calls, IsEmpty());
}

TEST(ModernClients, AreSentToAHandshakeIfAToolMaySetSomethingUp) {
  for (const Habits& habits : {WithSetup(), Habits{.is_modern = false}}) {
    Rig rig({}, habits);
    Client ann{&rig, "ann"};
    const Rig::Reply& reply = rig.reply(ann.Call("get_note"));
    EXPECT_EQ(reply.status, 400);
    EXPECT_THAT(reply.Text(), HasSubstr("Open a session with initialize"));
    EXPECT_THAT(rig.Running(), IsEmpty());
    EXPECT_THAT(rig.hub().refusals().by_status(), IsEmpty());
  }
}

TEST(ModernClients, ShareAServerThatRefusesHandshakesAndEachIsToldOfALoss) {
  Habits habits = WithSetup();
  habits.shakes_hands = false;
  Rig rig({}, habits);
  Client ann{&rig, "ann"};
  Client bob{&rig, "bob"};
  Client newcomer{&rig, "newcomer"};
  Outcome(ann, "act_as", R"({"as":"secret"})");
  Outcome(bob, "add_note");
  rig.Crash(rig.last_process());
  rig.Pass(1s);
  EXPECT_THAT(Outcome(newcomer, "add_note"), Not(HasSubstr("[understudy]")));
  EXPECT_THAT(Outcome(bob, "add_note"), AllOf(HasSubstr("done"), HasSubstr("was restarted")));
  EXPECT_THAT(Outcome(bob, "add_note"), Not(HasSubstr("[understudy]")));
  EXPECT_THAT(Outcome(ann, "add_note"),
              AllOf(HasSubstr("state_lost"), HasSubstr("act_as"), Not(HasSubstr("secret"))));
  rig.Pass(3s);
  EXPECT_THAT(Outcome(ann, "act_as", R"({"as":"secret"})"), HasSubstr("done"));
}

TEST(Replicas, ASessionThatEndsItsHandshakeAtAStrangerIsNewThere) {
  Rig first({}, WithSetup(), kSignsIds);
  Rig second({}, WithSetup(), kSignsIds);
  Client ann{&first, "ann"};
  ann.session = first.reply(ann.Open()).Header(kSessionHeader);
  ann.rig = &second;
  EXPECT_EQ(
      second.reply(ann.Post(R"({"jsonrpc":"2.0","method":"notifications/initialized"})")).status,
      202);
  EXPECT_THAT(Outcome(ann, "add_note"), AllOf(HasSubstr("done"), Not(HasSubstr("[understudy]"))));
  first.Pass(2s);
  EXPECT_THAT(first.Running(), IsEmpty());
}

TEST(Replicas, ATakeUpCountsAsALostSetupUnlessEveryToolIsExcused) {
  for (const bool is_excused : {true, false}) {
    const Habits habits = is_excused ? Habits{} : WithSetup();
    Rig first({}, habits, kSignsIds);
    Rig second({}, habits, kSignsIds);
    Client ann = Joined(first, "ann");
    ann.rig = &second;
    EXPECT_THAT(Outcome(ann, "add_note"),
                AllOf(HasSubstr(is_excused ? "done" : "state_lost"), HasSubstr("subscriptions")));
    EXPECT_EQ(second.process(1).opened_by, "ann");
  }
}

TEST(Replicas, ASessionIsNotTakenUpIfItAsksNotToBeOrWasEndedOrHadDeclaredState) {
  Plan journals;
  journals.settings.overrides.journal = {{"add_note", ""}};
  Rig first({}, {}, kSignsIds);
  Rig second({}, {}, kSignsIds);
  Rig third(journals, {}, kSignsIds);
  Client ann = Joined(first, "ann");
  ann.Delete();
  EXPECT_EQ(first.reply(ann.Call("get_note")).status, 404);
  ann.rig = &third;
  EXPECT_EQ(third.reply(ann.Call("get_note")).status, 404);
  ann.rig = &second;
  ann.extra_headers["understudy-no-take-up"] = "1";
  EXPECT_EQ(second.reply(ann.Call("get_note")).status, 404);
  EXPECT_EQ(second.last_process(), 0U);
}

TEST(Replicas, ASessionThatShowsItHasBeenElsewhereGetsANewWorker) {
  Rig rig({}, {}, kSignsIds);
  Client ann = Joined(rig, "ann");
  // That replica's clock is ahead of ours.
  for (int attempt = 0; attempt < 2; ++attempt) ann.Get("i999999.1.1.-");
  EXPECT_THAT(Outcome(ann, "get_note"),
              AllOf(HasSubstr(R"("process":2)"), HasSubstr("was restarted")));
  EXPECT_THAT(rig.Running(), ElementsAre(2));
}

}  // namespace
}  // namespace understudy::hub
