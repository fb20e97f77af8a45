// Options, configuration files and exit statuses.
#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::HasSubstr;

class CommandLineTest : public EndToEndTest {
 protected:
  void ExpectWrongUsage(const Words& arguments, const std::string& named) {
    SCOPED_TRACE(Join(arguments, " "));
    const Outcome outcome = RunToEnd(Understudy(arguments));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(named));
    EXPECT_EQ(outcome.output, "");
    EXPECT_EQ(Workers().size(), 0);
  }

  void ExpectWrongConfig(const std::string& text, const std::string& named) {
    SCOPED_TRACE(text);
    ExpectWrongUsage(Words{"--config", folder().Write("config.json", text), "--"} + Server(),
                     named);
  }
};

TEST_F(CommandLineTest, HelpGoesToStdout) {
  const Outcome outcome = RunToEnd(Understudy({"--help"}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("--watch"));
}

TEST_F(CommandLineTest, AMissingCommandIsWrongUsage) {
  ExpectWrongUsage({}, "");
  ExpectWrongUsage({"--"}, "");
}

TEST_F(CommandLineTest, AWrongOptionOrValueIsNamed) {
  for (const Words& option : std::vector<Words>{{"--max-replay-count", "1"},
                                                {"--max-replays", "many"},
                                                {"--max-replays", "-1"},
                                                {"--max-queue", "99999999999999999999999"},
                                                {"--max-in-flight", "0"},
                                                {"--stop-grace", "5"},
                                                {"--stop-grace", "soon"},
                                                {"--request-timeout", "-1s"},
                                                {"--max-frame", "64lightyears"},
                                                {"--worker-stderr", "loud"}}) {
    ExpectWrongUsage(option + Words{"--"} + Server(), option.front());
  }
}

TEST_F(CommandLineTest, AWrongConfigurationIsNamed) {
  ExpectWrongConfig(R"({"max_replay":1})", "max_replay");
  ExpectWrongConfig(R"({"max_replays":"many"})", "max_replays");
  ExpectWrongConfig(R"({"stop_grace":"soon"})", "stop_grace");
  ExpectWrongConfig("{", "config.json");
  ExpectWrongUsage(Words{"--config", "absent.json", "--"} + Server(), "absent.json");
}

TEST_F(CommandLineTest, AConfigurationFileHoldsTheSameSettingsAndOptionsWin) {
  Words command;
  for (const std::string& word : Server()) command.push_back(Quote(word));
  folder().Write("config.json",
                 R"({"max_replays":2,"stop_grace":"2s","max_frame":"1MiB","replay":["write"],)"
                 R"("command":[)" +
                     Join(command, ",") + "]}");
  Open(Understudy({"--config", "config.json"})).Call("write", "file", {"crash"});
  EXPECT_EQ(Runs("write", "file"), 3);
  Open(Understudy({"--max-replays", "0", "--config", "config.json"}))
      .Call("write", "option", {"crash"});
  EXPECT_EQ(Runs("write", "option"), 1);
}

TEST_F(CommandLineTest, AProgramThatCannotBeFoundExits127WithThePath) {
  Command command = Understudy({"--", "no-such-server"});
  command.environment.push_back("PATH=" + folder().Path("bin"));
  Session& session = Launch(command);
  EXPECT_EQ(session.AwaitExit(), 127);
  EXPECT_THAT(session.Stderr(), HasSubstr("no-such-server"));
  EXPECT_THAT(session.Stderr(), HasSubstr(folder().Path("bin")));
}

TEST_F(CommandLineTest, AFileThatCannotBeExecutedExits127) {
  Session& session = Launch(Understudy({"--", folder().Write("plain.py", "print()")}));
  EXPECT_EQ(session.AwaitExit(), 127);
  EXPECT_THAT(session.Stderr(), HasSubstr("plain.py"));
}

}  // namespace
}  // namespace understudy::test
