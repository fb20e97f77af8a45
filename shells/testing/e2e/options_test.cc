// That the options are what their descriptions say: the help, the manual, and the profile.
#include <sstream>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;
using ::testing::Not;

class ReferenceTest : public EndToEndTest {
 protected:
  std::string Printed(const Words& arguments) const {
    const Outcome outcome = RunToEnd(Understudy(arguments));
    EXPECT_EQ(outcome.status, 0);
    return outcome.output;
  }

  // Without their dashes.
  Words OptionsInManual() const {
    std::string manual = Printed({"manual"});
    std::erase(manual, '\\');
    Words names;
    std::istringstream page(manual.substr(0, manual.find(".SH COMMANDS")));
    for (std::string line; std::getline(page, line);) {
      if (line.starts_with(".B &--") && line != ".B &--help")
        names.push_back(line.substr(6, line.find(' ', 6) - 6));
    }
    return names;
  }

  Words OptionsInHelp() const {
    Words names;
    std::istringstream help(Printed({"--help"}));
    for (std::string line; std::getline(help, line);) {
      if (line.starts_with("  --")) names.push_back(line.substr(4, line.find(' ', 4) - 4));
    }
    return names;
  }
};

TEST_F(ReferenceTest, TheVersionIsOneLine) {
  EXPECT_THAT(Printed({"--version"}),
              testing::MatchesRegex("understudy [0-9]+\\.[0-9]+\\.[0-9]+\n"));
}

TEST_F(ReferenceTest, HelpOpensWithExamples) {
  const std::string help = Printed({"--help"});
  EXPECT_LT(help.find("Examples:"), help.find("Usage:"));
  EXPECT_THAT(help, AllOf(HasSubstr("--watch PATH"), Not(HasSubstr("--max-retained"))));
  EXPECT_THAT(Printed({"wrap", "--help"}), HasSubstr("--dry-run"));
}

TEST_F(ReferenceTest, EveryOptionIsInTheDocsTheManualAndTheCompletions) {
  const std::string page = ReadFile("docs/options.md");
  const std::string bash = Printed({"completions", "bash"});
  const std::string zsh = Printed({"completions", "zsh"});
  const std::string fish = Printed({"completions", "fish"});
  std::string manual = Printed({"manual"});
  std::erase(manual, '\\');

  const Words names = OptionsInManual();
  EXPECT_THAT(names, testing::IsSupersetOf(OptionsInHelp()));
  EXPECT_THAT(names, testing::IsSupersetOf({"name", "profile"}));
  for (const std::string& name : names) {
    SCOPED_TRACE(name);
    EXPECT_THAT(page, ContainsRegex("`--" + name + "[ `]"));
    EXPECT_THAT(manual, ContainsRegex("B &--" + name + "[ \n]"));
    EXPECT_THAT(bash, ContainsRegex(" --" + name + "[ ']"));
    EXPECT_THAT(zsh, HasSubstr("--" + name + "["));
    EXPECT_THAT(fish, HasSubstr(" -l " + name + " "));
  }
}

class NapseerTest : public EndToEndTest {
 protected:
  // The python3 on its PATH notes how it was run, and becomes the scripted server.
  Command Napseer(const Words& variables = {}) const {
    folder().Write("worker.py", "version=1\n");
    folder().WriteProgram(
        "bin/python3",
        "#!/bin/sh\necho \"$* $NAPSEER_MCP_SUPERVISED\" >run\necho secret >&2\nexec " +
            Join(Server({"source=worker.py", "lock=lock"}), " ") + "\n");
    Command command = Understudy({"--profile", "napseer"});
    command.environment = command.environment + variables +
                          Words{"PATH=" + folder().Path("bin"), "HOME=" + folder().path(),
                                "NAPSEER_MCP_WORKER_PATH=~/worker.py"};
    return command;
  }
};

TEST_F(NapseerTest, RunsTheWorkerAndReplacesItWithNoOverlap) {
  Session& session = Open(Napseer());
  EXPECT_EQ(folder().Read("run"), "-u " + folder().Path("worker.py") + " 1\n");
  folder().Replace("worker.py", "version=2\n");
  AwaitVersion(session, "2");
  EXPECT_THAT(session.Stderr(), Not(HasSubstr("secret")));
}

TEST_F(NapseerTest, ACrashIsAnErrorWithNoReplayOrNotice) {
  Session& session = Open(Napseer());
  EXPECT_THAT(session.Call("read", "once", {"crash"}),
              AllOf(HasSubstr(R"("error")"), HasSubstr("-32098")));
  const std::string next = session.Call("read");
  EXPECT_TRUE(Succeeded(next));
  EXPECT_EQ(NoticeOf(next), "");
  EXPECT_EQ(Runs("read", "once"), 1);
}

TEST_F(NapseerTest, AWrongVariableIsNamed) {
  for (const std::string name :
       {"NAPSEER_MCP_RESPONSE_TIMEOUT_SECONDS", "NAPSEER_MCP_MAX_IN_FLIGHT_REQUESTS"}) {
    const Outcome outcome = RunToEnd(Napseer({name + "=1m"}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.errors, HasSubstr(name));
  }
}

}  // namespace
}  // namespace understudy::test
