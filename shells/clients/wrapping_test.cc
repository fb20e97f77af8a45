#include "shells/clients/wrapping.h"

#include <gmock/gmock.h>

namespace understudy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

const Wrapper kWrapper{"/opt/bin/understudy", {}};

std::string Edit(const std::string& text, Syntax syntax, bool wrap) {
  const std::vector<Entry> entries = FindEntries(text, syntax).value();
  std::vector<Change> changes;
  changes.reserve(entries.size());
  for (const Entry& entry : entries)
    changes.push_back(wrap ? Wrap(text, entry, kWrapper) : Unwrap(text, entry, kWrapper.program));
  return ApplyChanges(text, syntax, changes).value();
}

std::string WithCrLfAndMark(const std::string& text) {
  std::string saved = "\xEF\xBB\xBF";
  for (const char byte : text) saved += byte == '\n' ? std::string("\r\n") : std::string(1, byte);
  return saved;
}

// Each text has one entry, named s, whose program is srv.
void ExpectRoundTrip(const std::string& clean, Syntax syntax) {
  for (const std::string& text : {clean, WithCrLfAndMark(clean)}) {
    SCOPED_TRACE(text);
    const std::string wrapped = Edit(text, syntax, /*wrap=*/true);
    std::vector<std::string> words = FindEntries(wrapped, syntax).value().at(0).Words();
    words.resize(5);
    EXPECT_THAT(words, ElementsAre(kWrapper.program, "--name", "s", "--", "srv"));
    EXPECT_EQ(Edit(wrapped, syntax, /*wrap=*/true), wrapped);
    EXPECT_EQ(Edit(wrapped, syntax, /*wrap=*/false), text);
  }
}

TEST(Wrapping, ARemoteEntryIsTakenOnlyOnRequestAndKeepsItsSecretsOffTheCommandLine) {
  for (
      const auto& [clean, syntax] : std::vector<std::pair<std::string, Syntax>>{
          {R"({"mcpServers":{"s":{"type":"http","url":"https://a/mcp","headers":{"Key":"SECRET"}}}})",
           Syntax::kJson},
          {"{\"servers\": {\"s\": {\n  \"headers\": {\"Key\": \"SECRET\"},\n  \"url\": "
           "\"https://a/mcp\" // c\n}}}",
           Syntax::kJson},
          {"[mcp_servers.s]\nurl = 'https://a/mcp' # c\nhttp_headers = { Key = 'SECRET' }\n",
           Syntax::kToml},
          {"[mcp_servers.s]\nurl=\"https://a/mcp\"\n[mcp_servers.s.http_headers]\nKey = 'SECRET'\n",
           Syntax::kToml}}) {
    for (const std::string& text : {clean, WithCrLfAndMark(clean)}) {
      SCOPED_TRACE(text);
      EXPECT_EQ(Edit(text, syntax, /*wrap=*/true), text);
      const Change change = Wrap(text, FindEntries(text, syntax).value().at(0),
                                 {kWrapper.program, {}, /*takes_remote=*/true});
      const std::string wrapped = ApplyChanges(text, syntax, {change}).value();
      const Entry entry = FindEntries(wrapped, syntax).value().at(0);
      EXPECT_THAT(entry.Words(), ElementsAre(kWrapper.program, "--name", "s", "--header", "Key",
                                             "--url", "https://a/mcp"));
      EXPECT_THAT(entry.environment, ElementsAre(testing::Pair("Key", "SECRET")));
      EXPECT_EQ(Edit(wrapped, syntax, /*wrap=*/false), text);
    }
  }
}

Change WrapRemotely(const std::string& text, Syntax syntax) {
  return Wrap(text, FindEntries(text, syntax).value().at(0),
              {kWrapper.program, {}, /*takes_remote=*/true});
}

TEST(Wrapping, UnwrapGivesBackARemoteEntrysOwnWords) {
  for (const std::string members :
       {R"("httpUrl":"https://a/mcp","trust":true)", R"("serverUrl":"https://a/mcp")",
        R"("type":"streamableHttp","url":"https://a/mcp","timeout":5)"}) {
    const std::string text = R"({"mcpServers":{"s":{)" + members + "}}}";
    const std::string wrapped =
        ApplyChanges(text, Syntax::kJson, {WrapRemotely(text, Syntax::kJson)}).value();
    EXPECT_NE(wrapped, text);
    EXPECT_EQ(Edit(wrapped, Syntax::kJson, /*wrap=*/false), text);
  }
}

TEST(Wrapping, CodexIsToldToPassOnItsProxy) {
  const std::string text = "[mcp_servers.s]\nurl = 'https://a/mcp'\nrequired = true\n";
  const std::string wrapped =
      ApplyChanges(text, Syntax::kToml, {WrapRemotely(text, Syntax::kToml)}).value();
  EXPECT_THAT(FindEntries(wrapped, Syntax::kToml).value().at(0).passed_variables,
              testing::Contains("HTTPS_PROXY"));
}

TEST(Wrapping, ARemoteEntryWithAnUnknownKeyIsSkippedAndNotAdvised) {
  for (const auto& [text, syntax] : std::vector<std::pair<std::string, Syntax>>{
           {"[mcp_servers.s]\nurl = 'https://a/mcp'\noauth_resource = 'r'\n", Syntax::kToml},
           {R"({"mcpServers":{"s":{"url":"https://a/mcp","novelty":1}}})", Syntax::kJson},
           {R"({"mcpServers":{"s":{"url":"https://a/mcp","httpUrl":"https://b/mcp"}}})",
            Syntax::kJson}}) {
    EXPECT_TRUE(WrapRemotely(text, syntax).edits.empty()) << text;
    EXPECT_THAT(Wrap(text, FindEntries(text, syntax).value().at(0), kWrapper).skipped_because,
                testing::Not(testing::HasSubstr("--remote")));
  }
}

TEST(Wrapping, UnwrapGivesBackTheBytesOfEveryJsonShape) {
  for (const char* text : {
           R"({"mcpServers":{"s":{"command":"srv","args":["a","--",8080],"env":{"K":"é"}}}})",
           R"({"mcpServers":{"s":{"command":"srv"}}})",
           R"({"mcpServers":{"s":{"command": "srv", "args": []}}})",
           R"({"servers":{"s":{"args": [ ], "type":"stdio", "command":"s\u0072v"}}})",
           "{\n\t\"servers\": {\n\t\t\"s\": {\n\t\t\t\"command\": \"srv\", // é\n\t\t},\n\t},\n}",
           "{\"servers\": {\"s\": {\n  \"command\": \"srv\",\n  \"args\": [ // why\n    \"a\",\n  "
           "]\n}}}\n",
           "{\"servers\": {\"s\": {\n  \"command\": \"srv\",\n  \"args\": [\n    /* none */\n  "
           "]\n}}}\n",
           R"({"mcp":{"s":{"type":"local","command":["srv","a"]}}})",
           R"({"mcp":{"servers":{"s":{"type":"local","command":[ "srv" ]}}}})",
           R"({"context_servers":{"s":{"command":{"path":"srv","args":["a"],"env":{}}}}})",
           R"({"projects":{"/p":{"mcpServers":{"s":{"command":"srv"}}}}})",
           R"({"s":{"command":"srv"},"web":{"url":"https://example.com"}})",
           R"({"amp.mcpServers":{"s":{"command":"srv"}},"editor.fontSize":12})",
       }) {
    ExpectRoundTrip(text, Syntax::kJson);
  }
}

TEST(Wrapping, UnwrapGivesBackTheBytesOfEveryTomlShape) {
  for (const char* text : {
           "# é\n[mcp_servers.s]\ncommand = \"srv\"\nargs = [\"é\", 'b']\n[mcp_servers.s.env]\nK = "
           "\"v\"\n",
           "[mcp_servers.s]\n\tcommand = 'srv'  # why\nenv = { K = \"v\" }\n",
           "[mcp_servers.\"s\"]\ncommand = \"\"\"srv\"\"\"",
           "[mcp_servers.s]\nargs = [\n  # first\n  \"a\",\n]\ncommand = \"srv\"\n",
           "[mcp_servers.s]\ncommand = \"srv\"\nargs = []\n",
           "mcp_servers.s.command = \"srv\"\nother = 1\n",
           "[mcp_servers]\ns = { cwd = \"é\", command = \"srv\" }\n",
           "mcp_servers = { s.command = \"srv\", s.cwd = \"x\" }\n",
       }) {
    ExpectRoundTrip(text, Syntax::kToml);
  }
}

TEST(Wrapping, AnInlineTableMaySpanLines) {
  for (const char* text : {"[mcp_servers]\ns = { # a, b\n  command = 'srv', # {\n}\n",
                           "[mcp_servers]\ns = {\n  command = 'srv',\n  args = ['a'],\n}\n",
                           "[mcp_servers.s]\ncommand = 'srv'\nenv = {\n  K = 'v',\n}\n"}) {
    ExpectRoundTrip(text, Syntax::kToml);
  }
}

TEST(Wrapping, OptionsReplaceThoseOfAWrappedEntry) {
  for (const std::string text :
       {R"({"mcpServers":{"s":{"command":"srv"}}})", R"({"mcp":{"s":{"command":["srv"]}}})"}) {
    const auto with = [](const std::string& before, const std::vector<std::string>& options) {
      const Entry entry = FindEntries(before, Syntax::kJson).value().at(0);
      return ApplyChanges(before, Syntax::kJson, {Wrap(before, entry, {kWrapper.program, options})})
          .value();
    };
    const std::string again = with(with(text, {"--name", "mine", "--watch", "src"}), {"--lazy"});
    EXPECT_THAT(FindEntries(again, Syntax::kJson).value().at(0).Words(),
                ElementsAre(kWrapper.program, "--name", "mine", "--lazy", "--", "srv"));
    EXPECT_EQ(Edit(again, Syntax::kJson, /*wrap=*/false), text);
  }
}

TEST(Wrapping, SkipsWhatWrappingWouldBreak) {
  for (const char* text :
       {R"({"servers":{"s":{"command":"node","dev":{"debug":{"type":"node"}}}}})",
        R"({"mcpServers":{"s":{"command":"cmd","args":["/c","npx"]}}})",
        R"({"mcpServers":{"s":{"command":"C:\\Tools\\server"},"t":{"command":"npx.CMD"}}})",
        R"({"tools":{"sandbox":"docker"},"mcpServers":{"s":{"command":"srv"}}})",
        R"({"statusLine":{"command":"srv"},"theme":"dark"})"}) {
    EXPECT_EQ(Edit(text, Syntax::kJson, /*wrap=*/true), text);
  }
  const std::string elsewhere = "[mcp_servers.s]\ncommand = 'srv'\nenvironment_id = 'cloud'\n";
  EXPECT_EQ(Edit(elsewhere, Syntax::kToml, /*wrap=*/true), elsewhere);
  ExpectRoundTrip("[mcp_servers.s]\ncommand = 'srv'\nenvironment_id = 'local'\n", Syntax::kToml);
}

TEST(Wrapping, KeepsToTheFilesLayout) {
  EXPECT_EQ(
      Edit("{\"servers\": {\"s\": {\n  \"command\": \"srv\",\n  \"args\": [\n    \"a\"\n  ]}}}",
           Syntax::kJson, true),
      "{\"servers\": {\"s\": {\n  \"command\": \"/opt/bin/understudy\",\n  \"args\": [\n    "
      "\"--name\",\n"
      "    \"s\",\n    \"--\",\n    \"srv\",\n    \"a\"\n  ]}}}");
}

TEST(Wrapping, LeavesAloneWhatItCannotWrap) {
  const std::string text =
      R"({"mcpServers":{"a":{"url":"https://example.com"},"b":{"command":"npx -y b"},)"
      R"("c":{"command":"c","args":"x"},"d":{"command":"understudy","args":["--channel","f","--","x"]}}})";
  EXPECT_EQ(Edit(text, Syntax::kJson, /*wrap=*/true), text);
  EXPECT_EQ(Edit(text, Syntax::kJson, /*wrap=*/false), text);
}

TEST(Wrapping, ErrorsGiveTheLineAndColumn) {
  EXPECT_THAT(FindEntries("{\n  \"a\" 1}", Syntax::kJson).status().ToString(),
              HasSubstr("line 2, column 7"));
  EXPECT_THAT(FindEntries("a = 1\nb = = 2", Syntax::kToml).status().ToString(),
              HasSubstr("line 2, column 5"));
}

}  // namespace
}  // namespace understudy
