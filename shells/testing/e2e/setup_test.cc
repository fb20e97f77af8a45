// What a newcomer runs first: `check`, `wrap` and `unwrap`.
#include <filesystem>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

namespace fs = std::filesystem;

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class CheckTest : public EndToEndTest {
 protected:
  void ExpectProblem(const Words& arguments, int status, const std::string& kind,
                     const std::string& told) {
    SCOPED_TRACE(Join(arguments, " "));
    const Outcome outcome = RunToEnd(Understudy(Words{"check", "--json"} + arguments));
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.output,
                AllOf(HasSubstr(status == 0 ? R"("usable":true)" : R"("usable":false)"),
                      HasSubstr(R"("kind":)" + Quote(kind)), HasSubstr(told)));
  }

  Words ServerAfter(const std::string& script) const {
    return Words{"--", "/bin/sh", "-c", script + R"(; exec "$@")", "sh"} + Server();
  }
};

TEST_F(CheckTest, TellsTheFateOfEachToolAndCallsNone) {
  const Outcome outcome =
      RunToEnd(Understudy(Words{"check", "--replay", "select", "--"} + Server()));
  EXPECT_EQ(outcome.status, 0);
  for (const char* line :
       {"speaks revision 2025-11-25, and has 11 tools", "write +fails as unknown +not declared",
        "read +replayed +readOnlyHint", "select +replayed +--replay",
        "pin +fails as unknown; its state is lost", "No problems"}) {
    EXPECT_THAT(outcome.output, ContainsRegex(line));
  }
  EXPECT_EQ(Logged("call").size(), 0);
}

TEST_F(CheckTest, NamesTheToolsThatSetASessionUpAndPatternsThatMatchNothing) {
  EXPECT_THAT(RunToEnd(Understudy(Words{"check", "--"} + Server())).output,
              HasSubstr("seem to set the session up: select."));
  ExpectProblem(Words{"--no-replay", "raed", "--"} + Server(), 0, "pattern", "'raed'");
}

TEST_F(CheckTest, AnUnusableServerExits1) {
  folder().Write("plain.py");
  ExpectProblem({"--", "no-such-server"}, 1, "cannot_run", "PATH=");
  ExpectProblem({"--", "no-such-server --stdio"}, 1, "cannot_run", "a word of its own");
  ExpectProblem({"--", "./plain.py"}, 1, "cannot_run", "make it executable");
  ExpectProblem({"--", "plain.py"}, 1, "cannot_run", "write ./plain.py");
  ExpectProblem(ServerAfter("echo last words >&2; exit 3"), 1, "unusable", "last words");
  ExpectProblem(Words{"--startup-timeout", "100ms", "--"} + Server({"await=never"}), 1, "unusable",
                "--startup-timeout");
  ExpectProblem(Words{"--build", "echo no compiler; false", "--"} + Server(), 1, "build",
                "no compiler");
}

TEST_F(CheckTest, LesserProblemsExit0) {
  ExpectProblem(ServerAfter("echo Server v1.2"), 0, "noise", "Server v1.2");
  ExpectProblem(ServerAfter("if mkdir \"$XDG_CACHE_HOME/asked\"; then read -r line; exit 1; fi"), 0,
                "discovery", "-32601");
  ExpectProblem(Words{"--"} + Server({"tool=read"}), 0, "contract", "read");
  ExpectProblem(Words{"--"} + Server({"lock=" + state_folder() + ".lock"}), 0, "second_copy",
                "--exclusive");
  ExpectProblem(ServerAfter(": docker run -i --rm image"), 0, "container", "without --init,");
  ExpectProblem(ServerAfter(": docker run -i --init --rm --name db image"), 0, "container",
                "fixed --name");
  ExpectProblem(
      Words{"--", "/bin/sh", "-c", R"("$@" | sed -u 's/"tools":\[/"nextCursor":null,&/')", "sh"} +
          Server(),
      0, "listing", "nextCursor");
}

TEST_F(CheckTest, RemediesRemoveTheirProblems) {
  for (const Words& arguments : {Words{"--exclusive", "--"} + Server({"lock=lock"}),
                                 ServerAfter(": docker run -i --init --rm image")}) {
    EXPECT_THAT(RunToEnd(Understudy(Words{"check"} + arguments)).output, HasSubstr("No problems"));
  }
}

TEST_F(CheckTest, AServerMayIgnoreTheDiscovery) {
  const Outcome outcome =
      RunToEnd(Understudy(Words{"check", "--exclusive", "--", "/bin/sh", "-c",
                                R"(grep --line-buffered -v server/discover | "$@")", "sh"} +
                          Server()));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(outcome.output, HasSubstr("No problems"));
}

const std::string kConfiguration = R"({"mcpServers": {  // Mine.
  "notes": {"command": "notes-server", "args": ["--stdio"]},
  "files": {"command": "files-server"},
  "line": {"command": "/bin/sh server.sh"},
  "web": {"url": "https://example.com/mcp"},
}})";

class WrapTest : public EndToEndTest {
 protected:
  void SetUp() override { folder().Write(".mcp.json", kConfiguration); }

  Outcome Run(const Words& arguments, const Words& variables = {},
              const std::string& program = UnderstudyPath()) const {
    Command command = Understudy(arguments);
    command.arguments[0] = program;
    command.environment =
        command.environment +
        Words{"HOME=" + folder().Path("home"), "XDG_CONFIG_HOME=", "CODEX_HOME="} + variables;
    return RunToEnd(command);
  }

  void ExpectRefusal(const Words& arguments, int status, const std::string& named) const {
    SCOPED_TRACE(Join(arguments, " "));
    const Outcome outcome = Run(Words{"wrap"} + arguments);
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.errors, HasSubstr(named));
    EXPECT_EQ(folder().Read(".mcp.json"), kConfiguration);
  }
};

TEST_F(WrapTest, FollowsALinkKeepsTheModeAndIsUndone) {
  const fs::perms mode = fs::perms::owner_all | fs::perms::group_write | fs::perms::others_write;
  fs::permissions(folder().Path(".mcp.json"), mode);
  folder().Link("link.json", ".mcp.json");

  EXPECT_THAT(Run({"wrap", "link.json"}).output,
              AllOf(HasSubstr("wrapped notes\nwrapped files\n"), HasSubstr("skipped line"),
                    HasSubstr("skipped web")));
  EXPECT_TRUE(fs::is_symlink(folder().Path("link.json")));
  EXPECT_EQ(fs::status(folder().Path(".mcp.json")).permissions(), mode);
  EXPECT_THAT(folder().Read(".mcp.json"),
              HasSubstr(Quote(fs::canonical(UnderstudyPath()).string())));
  EXPECT_THAT(Run({"wrap", "link.json"}).output, HasSubstr("skipped notes: already wrapped"));

  EXPECT_EQ(Run({"unwrap", "link.json"}).status, 0);
  EXPECT_EQ(folder().Read(".mcp.json"), kConfiguration);
}

TEST_F(WrapTest, ADryRunOnlyShowsTheDifference) {
  EXPECT_THAT(Run({"wrap", ".mcp.json", "--dry-run"}).output,
              AllOf(HasSubstr(R"(- "files-server")"),
                    HasSubstr(R"("--name" "files" "--" "files-server")")));
  EXPECT_EQ(folder().Read(".mcp.json"), kConfiguration);
}

TEST_F(WrapTest, WrapsTheNamedServersAndListsWhatIsWrapped) {
  folder().Write("home/.codex/config.toml", "[mcp_servers.search]\ncommand = 'search'\n");
  EXPECT_EQ(Run({"wrap", ".mcp.json", "notes", "--", "--watch", "src"}).status, 0);
  EXPECT_THAT(folder().Read(".mcp.json"),
              AllOf(HasSubstr(R"("notes", "--watch", "src", "--", "notes-server", "--stdio")"),
                    HasSubstr(R"({"command": "files-server"})")));
  EXPECT_THAT(Run({"wrap"}).output,
              AllOf(ContainsRegex("mcp.json +Claude Code, VS Code +notes +files, line\n"),
                    ContainsRegex("config.toml +Codex +- +search")));
}

TEST_F(WrapTest, AllTakesEveryFileOfTheUsersAndNoProjects) {
  const Words users{"claude/.claude.json", "gemini/.gemini/settings.json",
                    "home/.config/Code/User/profiles/a1/mcp.json"};
  const Words variables{"CLAUDE_CONFIG_DIR=claude", "GEMINI_CLI_HOME=gemini"};
  const Words others{".mcp.json", ".zed/settings.json", "home/.claude.json"};
  for (const std::string& file : users + others) folder().Write(file, kConfiguration);
  folder().Write("home/.cursor/mcp.json", "{broken");

  const Outcome outcome = Run({"wrap", "--all"}, variables);
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.errors, HasSubstr(".cursor/mcp.json cannot be read"));
  EXPECT_THAT(outcome.output, HasSubstr("only listed commands"));
  for (const std::string& file : users)
    EXPECT_THAT(folder().Read(file), HasSubstr("understudy")) << file;
  for (const std::string& file : others) EXPECT_EQ(folder().Read(file), kConfiguration) << file;

  folder().Remove("home/.cursor/mcp.json");
  EXPECT_EQ(Run({"unwrap", "--all"}, variables).status, 0);
  for (const std::string& file : users) EXPECT_EQ(folder().Read(file), kConfiguration) << file;
}

TEST_F(WrapTest, FromNpxsCacheItNamesACopyThatLasts) {
  folder().MakeFolder("_npx");
  fs::copy_file(UnderstudyPath(), folder().Path("_npx/understudy"));
  EXPECT_EQ(Run({"wrap", ".mcp.json"}, {}, folder().Path("_npx/understudy")).status, 0);
  const std::string copy = folder().Path("home/.local/share/understudy/understudy");
  EXPECT_THAT(folder().Read(".mcp.json"), AllOf(HasSubstr(copy), testing::Not(HasSubstr("_npx"))));
  EXPECT_EQ(Run({"--version"}, {}, copy).status, 0);
}

TEST_F(WrapTest, ACopyThatAKillHasLeftIsRemoved) {
  const std::string left = folder().Write(".mcp.json.understudy-999999999");
  EXPECT_EQ(Run({"wrap", ".mcp.json"}).status, 0);
  EXPECT_FALSE(fs::exists(left));
}

TEST_F(WrapTest, CheckTakesEachEntryInItsOwnSurroundings) {
  folder().Write("sub/code", "version=v1");
  const std::string script =
      R"("command": "sh", "args": ["-c", "test $KEY = k && exec $0 source=code", )" +
      Quote(ServerPath()) + "]";
  folder().Write("servers.json", R"({"good": {"cwd": "sub", "env": {"KEY": "${OUTER}"}, )" +
                                     script + R"(}, "bad": {)" + script +
                                     R"(}, "web": {"url": "https://shop.invalid/sse"}})");
  for (const bool wrapped : {false, true}) {
    SCOPED_TRACE(wrapped);
    const Outcome outcome = Run({"check", "servers.json"}, {"OUTER=k"});
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(
        outcome.output,
        ContainsRegex(
            "\ngood +usable +11 tools[^\n]*\nbad +unusable [^\n]*\nweb +skipped [^\n]*\n$"));
    EXPECT_EQ(Run({"check", "servers.json", "good"}, {"OUTER=k"}).status, 0);
    EXPECT_THAT(Run({"check", "--json", "servers.json", "good"}).output,
                HasSubstr("OUTER, which is not set"));
    EXPECT_EQ(Run({"wrap", "servers.json"}).status, 0);
  }
}

TEST_F(WrapTest, AMistakeChangesNothing) {
  folder().Write("broken.json", "{\n  \"a\" 1}");
  folder().Write("broken.TOML", "a = 1\nb = = 2");
  folder().Write("empty.json");
  ExpectRefusal({"broken.json"}, 1, "line 2, column 7");
  EXPECT_EQ(folder().Read("broken.json"), "{\n  \"a\" 1}");
  ExpectRefusal({"broken.TOML"}, 1, "line 2, column 5");
  ExpectRefusal({"empty.json"}, 1, "lists no MCP servers");
  folder().Write("config.yaml", "extensions: {}");
  ExpectRefusal({"config.yaml", "--", "--lazy"}, 1, R"(args: ["--name", "NAME", "--lazy", "--", )");
  ExpectRefusal({"absent.json"}, 1, "absent.json");
  ExpectRefusal({".mcp.json", "notes", "nots"}, 1, "no server 'nots'; it has: notes, files");
  ExpectRefusal({".mcp.json", "--", "--wach", "src"}, 2, "--wach");
  ExpectRefusal({".mcp.json", "--", "--stop-grace", "soon"}, 2, "--stop-grace");
  ExpectRefusal({".mcp.json", "--", "--standby", "--exclusive"}, 2, "--standby");
  ExpectRefusal({".mcp.json", "--", "node", "server.js"}, 2, "only the options");
  ExpectRefusal({"--", "--standby"}, 2, "needs a FILE");
}

// The strings of a text in which none has an escape.
Words QuotedIn(const std::string& text) {
  Words words;
  for (size_t open = text.find('"'); open != std::string::npos;) {
    const size_t close = text.find('"', open + 1);
    words.push_back(text.substr(open + 1, close - open - 1));
    open = text.find('"', close + 1);
  }
  return words;
}

TEST_F(WrapTest, TheWrappedEntryRunsASessionThatSurvivesACrash) {
  folder().Write("config.toml", "[mcp_servers.notes]\ncommand = " + Quote(Server()[0]) +
                                    "\nargs = [" + Quote(Server()[1]) + "]\n");
  ASSERT_EQ(Run({"wrap", "config.toml"}).status, 0);

  Command entry = Understudy({});
  entry.arguments = QuotedIn(folder().Read("config.toml"));
  Session& session = Open(entry);
  CrashWorker(session);
  EXPECT_TRUE(Succeeded(session.Call("read")));
  session.AwaitStderr("understudy[notes]");
}

}  // namespace
}  // namespace understudy::test
