#include "shells/clients/launch.h"

#include <gmock/gmock.h>

#include <cstdlib>

#include "shells/testing/e2e/temp_folder.h"

namespace understudy {
namespace {

using testing::ElementsAre;
using testing::Key;
using testing::Pair;
using testing::UnorderedElementsAre;

class LaunchTest : public testing::Test {
 protected:
  void SetUp() override { setenv("HOME", folder_.Path("home").c_str(), /*replace=*/1); }

  absl::StatusOr<ServerLaunch> Launch(const std::string& file, const std::string& text) {
    const Configuration configuration = ReadConfiguration(folder_.Write(file, text)).value();
    return LaunchOf(configuration, configuration.entries.at(0),
                    {{"PATH", "/bin"}, {"API_KEY", "k"}, {"MODE", "m"}});
  }

  test::TempFolder folder_;
};

TEST_F(LaunchTest, ClaudeCodeExpandsBracesAndPassesEverything) {
  const ServerLaunch launch =
      Launch(
          ".mcp.json",
          R"({"s":{"command":"${CLAUDE_PLUGIN_ROOT}/s","args":["${MODE}$MODE","${NONE:-x}","${GONE}"]}})")
          .value();
  EXPECT_THAT(launch.command, ElementsAre(folder_.Path("s"), "m$MODE", "x", ""));
  EXPECT_THAT(launch.unset, ElementsAre("GONE"));
  EXPECT_EQ(launch.environment.at("API_KEY"), "k");
}

TEST_F(LaunchTest, CodexPassesOnlyWhatIsBasicOrNamed) {
  const ServerLaunch launch =
      Launch(
          ".codex/config.toml",
          "[mcp_servers.s]\ncommand = '${MODE}'\ncwd = 'sub'\nenv_vars = ['MODE']\nenv = {A = 'b'}")
          .value();
  EXPECT_THAT(launch.command, ElementsAre("${MODE}"));
  EXPECT_THAT(launch.environment, UnorderedElementsAre(Key("PATH"), Key("MODE"), Pair("A", "b")));
  EXPECT_EQ(launch.folder, folder_.Path("sub"));
}

TEST_F(LaunchTest, GeminiWithholdsSecretsUnlessTheEntryNamesThem) {
  const ServerLaunch launch =
      Launch(".gemini/settings.json",
             R"({"mcpServers":{"s":{"command":"s","env":{"MINE":"$API_KEY/$"}}}})")
          .value();
  EXPECT_THAT(launch.environment, UnorderedElementsAre(Key("PATH"), Key("MODE"), Key("GEMINI_CLI"),
                                                       Pair("MINE", "k/$")));
}

TEST_F(LaunchTest, GeminiReadsItsFileOfVariablesAndDropsThoseThatLoadCode) {
  folder_.Write(".gemini/.env", "MODE=other\nREGION=r\nDATABASE_URL=d\nHOOK=https://me:pw@host\n");
  const ServerLaunch launch =
      Launch(
          ".gemini/settings.json",
          R"({"mcpServers":{"s":{"command":"s","env":{"PYTHONPATH":"p","DB":"$DATABASE_URL"}}}})")
          .value();
  EXPECT_THAT(launch.environment,
              UnorderedElementsAre(Key("PATH"), Pair("MODE", "m"), Key("GEMINI_CLI"),
                                   Pair("REGION", "r"), Pair("DB", "d")));
  EXPECT_THAT(launch.ignored, ElementsAre("Gemini CLI drops PYTHONPATH from its env"));
}

TEST_F(LaunchTest, ClaudeCodeIgnoresAFolderAndAFileOfVariables) {
  const ServerLaunch launch =
      Launch(".mcp.json", R"({"s":{"command":"s","cwd":"sub","envFile":"gone"}})").value();
  EXPECT_EQ(launch.folder + "/", folder_.Path(""));
  EXPECT_EQ(launch.ignored.size(), 2);
}

TEST_F(LaunchTest, AUrlIsReachedWithItsHeadersAndCredentials) {
  const ServerLaunch launch = Launch(".codex/config.toml",
                                     "[mcp_servers.s]\nurl = 'https://a'\nbearer_token_env_var = "
                                     "'API_KEY'\nhttp_headers = {A = 'b'}")
                                  .value();
  EXPECT_THAT(launch.command, ElementsAre("understudy", "--url", "https://a", "--header",
                                          "Authorization: Bearer ${API_KEY}", "--header", "A"));
  EXPECT_THAT(launch.environment, testing::IsSupersetOf({Pair("A", "b"), Pair("API_KEY", "k")}));
}

TEST_F(LaunchTest, VsCodeReadsAFileOfVariablesAndAppendsToPath) {
  folder_.Write(".env", "# note\r\nexport A=\"b c\"\r\nB=d # note\r\n");
  const ServerLaunch launch =
      Launch(
          ".vscode/mcp.json",
          R"({"servers":{"s":{"command":"${env:MODE}","envFile":"${workspaceFolder}/.env","env":{"PATH":"/x","MODE":null,"API_KEY":7}}}})")
          .value();
  EXPECT_THAT(launch.command, ElementsAre("m"));
  EXPECT_THAT(launch.environment, UnorderedElementsAre(Pair("PATH", "/bin:/x"), Pair("A", "b c"),
                                                       Pair("B", "d"), Pair("API_KEY", "7")));
  EXPECT_TRUE(absl::IsUnavailable(
      Launch(".vscode/mcp.json", R"({"servers":{"s":{"command":"${input:key}"}}})").status()));
}

TEST_F(LaunchTest, OpencodeHasItsOwnBraces) {
  folder_.Write("key", "text\n");
  EXPECT_THAT(
      Launch("opencode.json", R"({"mcp":{"s":{"command":["{env:MODE}","{file:key}","{a}"]}}})")
          .value()
          .command,
      ElementsAre("m", "text", "{a}"));
}

}  // namespace
}  // namespace understudy
