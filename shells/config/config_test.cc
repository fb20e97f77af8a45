#include <gmock/gmock.h>

#include <map>

#include "shells/config/command_line.h"
#include "shells/config/fields.h"
#include "shells/config/profile.h"
#include "shells/config/settings.h"

namespace understudy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string ErrorOf(std::string_view text) {
  v1::Config config;
  absl::Status status = ReadConfigText(text, config);
  status.Update(ToSettings(config).status());
  return std::string(status.message());
}

std::string NameFor(const std::vector<std::string>& command, std::string_view folder = {}) {
  v1::Config config;
  config.mutable_command()->Add(command.begin(), command.end());
  return InstanceName(config, folder);
}

TEST(Config, ReadsAFileAsPeopleSaveIt) {
  v1::Config config;
  ASSERT_TRUE(ReadConfigText("\xEF\xBB\xBF{\r\n\t// why\r\n\t\"stop-grace\": \"5s\", /* , */\r\n"
                             "\t\"maxReplays\": 3.0, \"request_timeout\": 0,\r\n"
                             "\t\"watch\": [\"caf\u00e9//x\",],\r\n}",
                             config)
                  .ok());
  const Settings settings = ToSettings(config).value();
  EXPECT_EQ(settings.stop_grace, 5s);
  EXPECT_EQ(settings.max_replays, 3);
  EXPECT_EQ(settings.request_timeout, std::nullopt);
  EXPECT_THAT(config.watch(), ElementsAre("caf\u00e9//x"));
}

TEST(Config, ErrorsNameTheCause) {
  EXPECT_THAT(ErrorOf(R"({"max_replay": 1})"), HasSubstr("unknown key 'max_replay'"));
  EXPECT_THAT(ErrorOf(R"({"max_queue": 1.5})"), HasSubstr("'max_queue': expected a whole number"));
  EXPECT_THAT(ErrorOf(R"({"stop_grace": 5})"), HasSubstr("(stop_grace): expected a duration"));
  EXPECT_THAT(ErrorOf("{\n  \"name\" \"x\"}"), HasSubstr("line 2, column 12"));
  EXPECT_THAT(ErrorOf(R"({"standby": true, "idle_stop": "1m"})"), HasSubstr("--idle-stop"));
}

TEST(Config, NamesAnInstanceAfterItsServer) {
  EXPECT_EQ(NameFor({"npx", "-y", "@scope/server-memory@1.2"}), "server-memory");
  EXPECT_EQ(NameFor({"/usr/local/bin/node", "/srv/notes/dist/index.js"}), "notes");
  EXPECT_EQ(NameFor({"./target/debug/indexer", "--port", "1"}), "indexer");
  EXPECT_EQ(NameFor({"python3", "--token", "secret", "notes.py"}), "notes");
  EXPECT_EQ(NameFor({"env", "TOKEN=secret", "server"}), "env");
}

TEST(Config, NamesTheProjectHereAfterItsFolder) {
  EXPECT_EQ(NameFor({"node", "dist/index.js"}, "/srv/mcp.slack"), "mcp.slack");
  EXPECT_EQ(NameFor({"npm", "run", "start"}, "/srv/notes/build"), "notes");
  EXPECT_EQ(NameFor({"node", "../index.js"}, "/srv/notes/docs"), "node");
}

TEST(Config, AServersArgumentsNeverNameIt) {
  EXPECT_EQ(NameFor({"npm", "start", "--", "hunter2"}, "/srv/notes"), "notes");
  EXPECT_EQ(NameFor({"python3", "main.py", "hunter2"}), "python3");
  EXPECT_EQ(NameFor({"./main.py", "hunter2"}), "main.py");
  EXPECT_EQ(NameFor({"node", "--inspect", "dist/index.js", "hunter2"}), "node");
  EXPECT_EQ(NameFor({"uvx", "--quiet", "mcp-foo", "hunter2"}), "uvx");
  EXPECT_EQ(NameFor({"go", "run", ".", "hunter2"}), "go");
  EXPECT_EQ(NameFor({"cargo", "run", "--", "hunter2"}), "cargo");
  EXPECT_EQ(NameFor({"npx", "sk-live-0123456789"}), "npx");
}

TEST(CommandLine, RecognisesContainers) {
  EXPECT_TRUE(ContainerRun({"/usr/bin/docker", "run", "-i", "image"}));
  EXPECT_TRUE(ContainerRun({"sh", "-c", "exec podman --remote run image"}));
  EXPECT_FALSE(ContainerRun({"uv", "run", "docker"}));
}

TEST(CommandLine, RecognisesInterpreters) {
  EXPECT_EQ(InterpretedCode({"node", "--inspect", "/abs/server.js"}), "/abs/server.js");
  EXPECT_EQ(InterpretedCode({"/usr/bin/python3.12", "-m", "notes"}), "notes");
  EXPECT_EQ(InterpretedCode({"sh", "-c", "node server.js"}), "node server.js");
  EXPECT_EQ(InterpretedCode({"/usr/bin/nice", "python3", "s.py"}), "python3");
  EXPECT_EQ(InterpretedCode({"./runtime", "server.mjs"}), "server.mjs");
  EXPECT_EQ(InterpretedCode({"node", "-e", "serve()"}), std::nullopt);
  EXPECT_EQ(InterpretedCode({"./server.js", "--plugin", "extra.js"}), std::nullopt);
}

TEST(Profile, GivesDefaultsThatOptionsOverrule) {
  const std::map<std::string, std::string> variables{{"HOME", "/home/a"},
                                                     {"NAPSEER_MCP_WORKER_PATH", "~/w.py"},
                                                     {"NAPSEER_MCP_WORKER_WATCH_PATHS", "~/x::/y"},
                                                     {"NAPSEER_MCP_MAX_IN_FLIGHT_REQUESTS", "1"},
                                                     {"NAPSEER_MCP_CANCEL_GRACE_SECONDS", "0.5"}};
  const Environment environment = [&](const char* name) {
    return variables.contains(name) ? std::optional(variables.at(name)) : std::nullopt;
  };
  v1::Config config;
  config.set_profile("napseer");
  config.set_request_timeout("1s");
  ASSERT_TRUE(ApplyProfile(environment, config).ok());
  EXPECT_THAT(config.command(), ElementsAre("python3", "-u", "/home/a/w.py"));
  EXPECT_THAT(config.watch(), ElementsAre("/home/a/w.py", "/home/a/x", "/y"));
  const Settings settings = ToSettings(config).value();
  EXPECT_EQ(settings.request_timeout, 1s);
  EXPECT_EQ(settings.cancel_grace, 500ms);
  EXPECT_EQ(settings.max_in_flight, 2U);
  EXPECT_EQ(settings.failures.unknown_code, -32098);
}

}  // namespace
}  // namespace understudy
