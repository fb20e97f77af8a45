// What an operator can learn of instances that have ended, and of a bad release.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <filesystem>

#include "shells/testing/e2e/admin_fixture.h"
#include "testdata/servers/json_text.h"

namespace understudy::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class EndedInstanceTest : public AdminTest {
 protected:
  static void End(Session& session) {
    session.CloseInput();
    EXPECT_EQ(session.AwaitExit(), 0);
  }

  Words HistoryFiles() const {
    Words paths;
    std::error_code missing;
    for (const auto& file :
         std::filesystem::directory_iterator(state_folder() + "/history", missing))
      paths.push_back(file.path());
    return paths;
  }

  void Publish(const Words& settings) {
    Output(Words{"publish", "--channel", "stable.json", "--name", "notes", "--"} +
           Server(settings));
  }
};

TEST_F(EndedInstanceTest, StatusEventsAndLogsOutliveTheSession) {
  Session& session = Start({"--name", "notes", "--no-admin"});
  session.Call("read", "an-argument", {"fail"});
  session.Call("write", "b", {"complain Traceback: password=hunter2hunter2", "crash"});
  End(session);

  EXPECT_THAT(Output({"ps"}), Not(HasSubstr("notes")));
  EXPECT_THAT(Output({"ps", "--all"}), AllOf(ContainsRegex("notes +" + PidOf(session) + " +ended"),
                                             HasSubstr(folder().path())));
  EXPECT_THAT(Output({"status", "notes"}),
              AllOf(ContainsRegex("Ended +20..-..-.. "), ContainsRegex("read +1 +1 ")));
  EXPECT_THAT(Output({"events", PidOf(session)}),
              ContainsRegex("20..-..-.. .*worker_lost .*while running write"));
  EXPECT_THAT(Output({"logs", "notes", "--follow"}), HasSubstr("Traceback: password=[masked]"));

  const std::string file = HistoryFiles().at(0);
  EXPECT_THAT(ReadFile(file), AllOf(Not(HasSubstr("hunter2")), Not(HasSubstr("an-argument"))));
  EXPECT_EQ(std::filesystem::status(file).permissions(), std::filesystem::perms(S_IRUSR | S_IWUSR));
}

TEST_F(EndedInstanceTest, ARollbackIsNotUndoneByCrashes) {
  Publish({"version=old", "crash_on_calls"});
  Publish({"version=withdrawn"});
  Session& session = Open(Understudy({"--channel", "stable.json"}));
  Output({"rollback", "--channel", "stable.json"});
  session.AwaitStderr("rolled over");
  for (int loss = 0; loss < 4; ++loss)
    EXPECT_EQ(FailureOf(session.Call("write", "a")), "unknown/worker_lost");
}

TEST_F(EndedInstanceTest, SinceTakesAgesAndDates) {
  End(Start({"--name", "notes"}));
  for (const char* past :
       {"1h", "2d", "yesterday", "2020-01-31", "2020-01-31 14:00", "2020-01-31T14:00:00Z"})
    EXPECT_THAT(Output({"events", "notes", "--since", past}), HasSubstr("closing")) << past;
  EXPECT_EQ(Output({"logs", "notes", "--since", "2200-01-01"}), "");
  EXPECT_THAT(Output({"ps", "--since", "2200-01-01"}), Not(HasSubstr("notes")));
  EXPECT_EQ(Operate({"logs", "notes", "--since", "lunch"}).status, 2);
}

TEST_F(EndedInstanceTest, ACrashsOutputOutlastsAFloodAndSigkill) {
  Session& session = Start({"--name", "notes"});
  session.Call("write", "a", {"complain Traceback: the cause", "crash"});
  session.Call("write", "b", {"flood_stderr 20000000", "complain the last line"});
  EXPECT_THAT(AwaitOutput({"logs"}, "the last line"),
              AllOf(HasSubstr("the cause"), HasSubstr("no longer kept")));
  session.WaitUntil("the history is written", [&] {
    return ReadFile(HistoryFiles().at(0)).find("the last line") != std::string::npos;
  });
  EXPECT_EQ(Elements(JsonAt(Output({"ps", "--all", "--json"}), "instances")).size(), 1);

  session.process().Signal(SIGKILL);
  session.AwaitExit();
  EXPECT_THAT(Output({"ps", "--all"}), HasSubstr("killed"));
  EXPECT_THAT(Output({"logs", "notes"}), AllOf(HasSubstr("the cause"), HasSubstr("the last line")));
  EXPECT_LT(std::filesystem::file_size(HistoryFiles().at(0)), 2 << 20);
}

TEST_F(EndedInstanceTest, ANameMeansTheOneThatRunsOrElseTheLastToEnd) {
  End(Start({"--name", "notes"}));
  Session& second = Start({"--name", "notes"});
  EXPECT_THAT(Output({"status", "notes"}), HasSubstr("serving"));
  End(second);
  const Outcome outcome = Operate({"status", "notes"});
  EXPECT_THAT(outcome.output, HasSubstr("pid " + PidOf(second)));
  EXPECT_THAT(outcome.errors, HasSubstr("the last of 2"));
  EXPECT_EQ(Operate({"rollover", "notes"}).status, 1);
}

TEST_F(EndedInstanceTest, ASessionNeedsNoHistory) {
  End(Start({"--no-history"}));
  EXPECT_EQ(HistoryFiles(), Words());

  Command command = Understudy(Words{"--"} + Server());
  command.environment.back() = "UNDERSTUDY_STATE_DIR=" + folder().Write("a-file");
  Session& session = Open(command);
  EXPECT_TRUE(Succeeded(session.Call("write", "a")));
  End(session);
  EXPECT_THAT(session.Stderr(), HasSubstr("not keeping this session's history"));
}

TEST_F(EndedInstanceTest, AnInstanceWhoseProgramWasReplacedIsMarked) {
  std::filesystem::copy_file(UnderstudyPath(), folder().Path("old"));
  Command command = Understudy(Words{"--"} + Server());
  command.arguments[0] = folder().Path("old");
  Open(command);
  EXPECT_THAT(Output({"ps"}), Not(HasSubstr("outdated")));
  folder().Replace("old", "new");
  EXPECT_THAT(Output({"ps"}), HasSubstr("outdated understudy"));
}

TEST_F(EndedInstanceTest, RolloverTakesAllOfOneName) {
  for (const char* name : {"notes", "files", "notes"}) Start({"--name", name});
  EXPECT_THAT(Output({"rollover", "--all", "notes"}),
              AllOf(HasSubstr("2 of 2 instances"), Not(HasSubstr("files"))));
  EXPECT_EQ(Operate({"rollover", "--all", "nobody"}).status, 1);
}

TEST_F(EndedInstanceTest, ABadReleaseThatMayHaveChangedTheDataStaysUntilARollback) {
  Publish({"version=good"});
  Session& session = Open(Understudy({"--channel", "stable.json"}));
  Publish({"version=bad", "crash_on_calls"});
  session.AwaitStderr("rolled over");
  for (int loss = 0; loss < 4; ++loss)
    EXPECT_EQ(FailureOf(session.Call("write", "a")), "unknown/worker_lost");
  session.AwaitStderr("understudy rollback");
  EXPECT_THAT(Output({"ps"}), HasSubstr("keeps failing (`rollback`"));
  Output({"rollback", "--channel", "stable.json"});
  AwaitVersion(session, "good");
  EXPECT_THAT(Output({"ps"}), Not(HasSubstr("keeps failing")));
}

TEST_F(EndedInstanceTest, TwentySessionsBackOutOfABadReleaseAndTheCauseIsFoundAfterwards) {
  Publish({"version=good"});
  std::vector<Session*> sessions(20);
  for (Session*& session : sessions)
    session = &Open(Understudy({"--channel", "stable.json", "--stateless"}));
  Publish({"version=bad", "crash_on_calls"});
  for (Session* session : sessions) {
    session->AwaitStderr("rolled over");
    for (int loss = 0; loss < 3; ++loss)
      EXPECT_EQ(FailureOf(session->Call("write", "a")), "unknown/worker_lost");
    const std::string answer = session->Call("write", "b");
    EXPECT_EQ(Reported(answer, "version"), "good");
    EXPECT_THAT(NoticeOf(answer), HasSubstr("went back"));
  }

  const Words releases =
      Elements(JsonAt(Output({"releases", "--channel", "stable.json", "--json"}), "releases"));
  ASSERT_EQ(releases.size(), 2);
  EXPECT_EQ(JsonAt(releases[0], "current"), "true");
  EXPECT_EQ(Elements(JsonAt(releases[0], "rejectedBy")).size(), 20);
  EXPECT_EQ(Elements(JsonAt(releases[1], "runBy")).size(), 20);
  for (Session* session : sessions) End(*session);

  const std::string listed = Output({"ps", "--all"});
  for (Session* session : sessions)
    EXPECT_THAT(listed, ContainsRegex("notes +" + PidOf(*session) + " [^\n]*rejected " +
                                      TextAt(releases[0], "generation").substr(0, 12)));
  EXPECT_THAT(Output({"logs", PidOf(*sessions[7])}),
              AllOf(HasSubstr("TypeError: every call fails"), HasSubstr("going back")));
}

TEST_F(EndedInstanceTest, ReleasesHasThoseRolledBackButNotAnotherChannels) {
  Publish({});
  Publish({});
  Output({"rollback", "--channel", "stable.json"});
  Output(Words{"publish", "--channel", "beta.json", "--name", "notes", "--"} + Server());
  const Words releases =
      Elements(JsonAt(Output({"releases", "--channel", "stable.json", "--json"}), "releases"));
  ASSERT_EQ(releases.size(), 2);
  EXPECT_EQ(JsonAt(releases[1], "current"), "true");
}

}  // namespace
}  // namespace understudy::test
