// The operator's commands: ps, status, events, logs, rollover and metrics.
#include <csignal>
#include <filesystem>

#include "shells/testing/e2e/admin_fixture.h"

namespace understudy::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class AdminCommandsTest : public AdminTest {
 protected:
  std::string OutputOnTerminal(const Words& arguments, const Words& environment) {
    Command command = Understudy(arguments);
    command.environment = command.environment + environment;
    Session terminal(command, {.transport = Transport::kTerminal});
    EXPECT_EQ(terminal.AwaitExit(), 0);
    return Join(terminal.lines(), "\n");
  }

  static std::string VersionOf(Session& session) {
    return Reported(session.Call("read"), "version");
  }
};

TEST_F(AdminCommandsTest, WithNoInstanceListsAreEmptyAndTargetsFail) {
  EXPECT_EQ(JsonAt(Output({"ps", "--json"}), "instances"), "[]");
  EXPECT_EQ(Output({"metrics"}), "");
  for (const char* command : {"status", "events", "logs", "rollover"}) {
    const Outcome outcome = Operate({command});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, HasSubstr("no instance is running"));
  }
  EXPECT_EQ(Operate({"rollover", "notes", "--all"}).status, 1);
}

TEST_F(AdminCommandsTest, PsListsInstancesByNameInAlignedColumns) {
  Session& second = Start({"--name", "b"});
  Session& first = Start({"--name", "a-long-name"});
  std::string table;
  WaitUntil("both answer", [&] {
    table = Output({"ps"});
    return table.find("not responding") == std::string::npos;
  });
  EXPECT_THAT(table, ContainsRegex("^NAME {9}PID +STATE[^\n]*\na-long-name  " + PidOf(first) +
                                   " +serving[^\n]*\nb {12}" + PidOf(second) + " +serving"));
}

TEST_F(AdminCommandsTest, PsClearsDeadSocketsAndNothingElse) {
  Session& killed = Start();
  killed.process().Signal(SIGKILL);
  killed.process().Wait();
  const std::string other_file = runtime_folder() + "/folder.sock";
  std::filesystem::create_directory(other_file);
  ASSERT_TRUE(std::filesystem::exists(SocketOf(killed)));
  AwaitOutput({"ps", "--json"}, R"("instances":[])");
  EXPECT_FALSE(std::filesystem::exists(SocketOf(killed)));
  EXPECT_TRUE(std::filesystem::exists(other_file));
}

TEST_F(AdminCommandsTest, AFrozenInstanceIsListedAndHidesNoOther) {
  Session& frozen = Start({"--name", "frozen"});
  Start({"--name", "lively"});
  Suspend(frozen.process().pid());
  const auto expect_listed = [&] {
    EXPECT_THAT(AwaitOutput({"ps"}, "lively"), ContainsRegex(PidOf(frozen) + " +not responding"));
    for (const std::string& target : Words{PidOf(frozen), "frozen"}) {
      EXPECT_THAT(Operate({"status", target}).errors, HasSubstr("not responding"));
    }
  };
  expect_listed();
  // Each look leaves a connection in its backlog, so in time that is full.
  while (RawSocket(RawSocket::Role::kConnect, SocketOf(frozen)).is_open()) {
  }
  expect_listed();
  EXPECT_THAT(Output({"metrics"}),
              HasSubstr(R"(understudy_up{name="frozen",pid=")" + PidOf(frozen) + "\"} 0\n"));
  const Outcome rollover = Operate({"rollover", "--all"});
  EXPECT_EQ(rollover.status, 1);
  EXPECT_THAT(rollover.output, HasSubstr("1 of 2 instances"));
  frozen.process().Signal(SIGCONT);
  AwaitOutput({"status", "frozen"}, "serving");
}

TEST_F(AdminCommandsTest, PsGivesUpOnASocketThatNeverAnswers) {
  Start({"--name", "lively"});
  const RawSocket mute(RawSocket::Role::kListen, runtime_folder() + "/mute.sock");
  EXPECT_THAT(AwaitOutput({"ps"}, "lively"), HasSubstr("not responding\n"));
}

TEST_F(AdminCommandsTest, ATargetIsANameAPidOrASocket) {
  Start({"--name", "other"});
  Session& session = Start({"--name", "notes"});
  for (const std::string& target : Words{"notes", PidOf(session), SocketOf(session)}) {
    EXPECT_EQ(JsonAt(Output({"status", target, "--json"}), "pid"), PidOf(session));
  }
  EXPECT_THAT(Operate({"status", "nots"}).errors, AllOf(HasSubstr("'nots'"), HasSubstr("notes")));
}

TEST_F(AdminCommandsTest, AnAmbiguousTargetListsTheMatchesAndChangesNothing) {
  Session& first = Start({"--name", "twin"});
  Session& second = Start({"--name", "twin"});
  for (const Words& arguments : {Words{"rollover", "twin"}, Words{"rollover"}}) {
    const Outcome outcome = Operate(arguments);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.errors, AllOf(HasSubstr(PidOf(first)), HasSubstr(PidOf(second))));
  }
  EXPECT_EQ(Workers().size(), 2);
}

TEST_F(AdminCommandsTest, StatusShowsWhatASessionIsWaitingFor) {
  Session& session = Start();
  const std::string id = session.BeginCall("write", "slow", {"answer_when go"});
  AwaitRun("write", "slow");
  EXPECT_THAT(Output({"status"}),
              AllOf(ContainsRegex("\n1 +active +- +" + std::to_string(Workers()[0])),
                    ContainsRegex("\n" + id + " +1 +tools/call +write +[^ ]+ +at_most_once +0\n")));
  folder().Write("go");
  session.Await(id);
}

TEST_F(AdminCommandsTest, EventsAndLogsPrintTheirHistories) {
  Session& session = Start();
  session.Call("read", "a", {"complain a word from the server"});
  CrashWorker(session);
  EXPECT_THAT(AwaitOutput({"events"}, "worker_lost"),
              AllOf(HasSubstr("SIGKILL"), Not(HasSubstr("a word"))));
  EXPECT_THAT(Output({"events", "--json"}), HasSubstr(R"("kind":"worker_lost","worker":1)"));
  EXPECT_THAT(Output({"logs"}), AllOf(ContainsRegex("worker 1 +a word from the server\n"),
                                      ContainsRegex("understudy +worker 1 was killed")));
}

TEST_F(AdminCommandsTest, FollowersGetNewLinesAndEndWithTheSession) {
  Session& session = Start();
  for (const std::string command : {"events", "logs"}) folder().Write(command);
  const auto follow = [&](const std::string& command) {
    const std::string path = folder().Path(command);
    return Process(Understudy({command, "--follow"}), OpenCapture(path), OpenCapture(path),
                   OpenCapture(path));
  };
  const auto await_both = [&](const std::string& text) {
    for (const char* command : {"events", "logs"}) {
      WaitUntil("it prints " + text,
                [&] { return folder().Read(command).find(text) != std::string::npos; });
    }
  };
  Process events = follow("events");
  Process logs = follow("logs");
  await_both("worker 1 started");
  CrashWorker(session);
  await_both("worker 2 is serving");
  session.CloseInput();
  await_both("closing");
  EXPECT_EQ(events.Wait(), 0);
  EXPECT_EQ(logs.Wait(), 0);
}

TEST_F(AdminCommandsTest, RolloverShowsEachStage) {
  Session& session = StartEditable({"--build", "true"});
  folder().Write("code", "version=v2");
  EXPECT_THAT(Output({"rollover"}),
              ContainsRegex("building.*worker 2 is ready.*activated: generation 2"));
  EXPECT_EQ(VersionOf(session), "v2");
  EXPECT_EQ(TextAt(Output({"rollover", "--json"}), "outcome"), "OUTCOME_ACTIVATED");
}

TEST_F(AdminCommandsTest, RolloverOfAllStopsAtTheFirstRejection) {
  std::vector<Session*> sessions;
  for (const std::string name : {"a", "b", "c"}) {
    sessions.push_back(&StartEditable({"--name", name}, name));
    folder().Write(name, name == "b" ? "broken" : "version=v2");
  }
  const Outcome outcome = Operate({"rollover", "--all"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, AllOf(HasSubstr("rejected: "),
                                    HasSubstr("1 of 3 instances rolled over; 1 not tried")));
  EXPECT_EQ(VersionOf(*sessions[0]), "v2");
  EXPECT_EQ(VersionOf(*sessions[1]), "v1");
  EXPECT_EQ(VersionOf(*sessions[2]), "v1");
  AwaitOutput({"logs", "b"}, "SyntaxError");
  folder().Write("b", "version=v2");
  EXPECT_THAT(Output({"rollover", "--all"}), HasSubstr("3 of 3 instances"));
}

TEST_F(AdminCommandsTest, RolloverOfAllPassesADeferralAndFails) {
  Start({"--name", "a"}).Call("pin");
  Start({"--name", "b"});
  const Outcome outcome = Operate({"rollover", "--all"});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.output, ContainsRegex("deferred: .*activated: .*1 of 2 instances"));
  EXPECT_THAT(Output({"status", "a"}),
              ContainsRegex("State +deferred\n.*Blocker +the session is pinned"));
  EXPECT_THAT(Output({"rollover", "--all", "--force"}), HasSubstr("2 of 2 instances"));
}

TEST_F(AdminCommandsTest, ControlCharactersAreEscapedEverywhere) {
  Session& session = Start({"--name", "na\x1b[2Jme", "--pin", "to*"}, {"tool=to\x1b[2Jol"});
  session.Call("to\x1b[2Jol", "a", {"complain \x1b]0;title\x07 \xc2\x9b end"});
  AwaitOutput({"logs"}, " end");
  for (const Words& arguments : std::vector<Words>{{"ps"},
                                                   {"ps", "--json"},
                                                   {"status"},
                                                   {"status", "--json"},
                                                   {"events"},
                                                   {"events", "--json"},
                                                   {"logs"},
                                                   {"metrics"},
                                                   {"rollover"},
                                                   {"status", "absent"}}) {
    const Outcome outcome = Operate(arguments);
    EXPECT_THAT(outcome.output + outcome.errors,
                AllOf(HasSubstr("[2J"), Not(ContainsRegex("\x1b|\x07|\xc2\x9b"))))
        << arguments[0];
  }
}

TEST_F(AdminCommandsTest, NamesThatAreNotUnicodeLeaveTheStatusReadable) {
  Session& session = Launch(Understudy(Words{"--name", "\xff", "--pin", "*", "--"} + Server()));
  session.Ask("initialize", R"({"protocolVersion":"2025-06-18","capabilities":{},)"
                            R"("clientInfo":{"name":"\ud83d","version":"1"}})");
  session.Send(Notification("notifications/initialized"));
  std::string cut_within_a_letter = "x";
  for (int i = 0; i < 300; ++i) cut_within_a_letter += "é";
  for (const std::string& tool : Words{R"(\ud83d)", cut_within_a_letter}) {
    session.Ask("tools/call", R"({"name":")" + tool + R"(","arguments":{}})");
  }
  EXPECT_THAT(Output({"status"}), HasSubstr("serving"));
  EXPECT_EQ(JsonAt(Output({"status", "--json"}), "pid"), PidOf(session));
}

TEST_F(AdminCommandsTest, ColourIsOnlyForATerminalThatWantsIt) {
  Start();
  const auto is_plain = AllOf(HasSubstr("serving"), Not(HasSubstr("\x1b")));
  EXPECT_THAT(OutputOnTerminal({"ps"}, {"TERM=xterm", "NO_COLOR="}),
              HasSubstr("\x1b[32mserving\x1b[0m"));
  EXPECT_THAT(OutputOnTerminal({"ps"}, {"TERM=xterm", "NO_COLOR=1"}), is_plain);
  EXPECT_THAT(OutputOnTerminal({"ps"}, {"TERM=dumb", "NO_COLOR="}), is_plain);
  EXPECT_THAT(Output({"ps"}), is_plain);
}

TEST_F(AdminCommandsTest, MetricsGroupEveryInstanceUnderEachFamily) {
  Session& first = Start({"--name", "a"});
  Session& second = Start({"--name", R"(b"\)"});
  first.Call("write", "dies", {"crash"});
  first.Call("read");
  const std::string a = R"({name="a",pid=")" + PidOf(first) + "\"";
  const std::string b = R"({name="b\"\\",pid=")" + PidOf(second) + "\"";
  EXPECT_THAT(
      Output({"metrics"}),
      AllOf(
          HasSubstr("# TYPE understudy_workers_lost_total counter\nunderstudy_workers_lost_total" +
                    a + "} 1\nunderstudy_workers_lost_total" + b + "} 0\n"),
          HasSubstr("understudy_calls_failed_total" + a + ",reason=\"worker_lost\"} 1\n"),
          HasSubstr("understudy_tool_call_duration_seconds_bucket" + a +
                    ",tool=\"read\",le=\"+Inf\"} 1\n")));
}

}  // namespace
}  // namespace understudy::test
