#include "core/mcp/setup.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

// What the call sets, with a bar after the part that comes before anything else.
std::string Sets(std::string_view tool, std::string_view arguments) {
  const Line line =
      Decoder(Decoder::Source::kClient)
          .Decode(Cat(R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":")", tool,
                      R"(","arguments":)", arguments, "}}"));
  const understudy::Setup setup = SetupOf(std::get<Frame>(line.content), ToolName::Read(tool));
  std::string text;
  for (size_t at = 0; at < setup.settings.size(); ++at)
    text += Cat("<", setup.settings[at].what, ">", at + 1 == setup.leading ? "|" : "");
  return text;
}

TEST(SetupTest, KnowsToolsThatSetASessionUpByTheirNames) {
  for (const char* name :
       {"use_database", "useDatabase", "select-project", "db.switch", "git_set_working_dir",
        "activate_project", "connect", "Login", "sign_in", "begin_transaction", "browser_navigate",
        "open_project", "change_directory", "startSession"}) {
    EXPECT_NE(ToolName::Read(name).sets, ToolName::Sets::kNothing) << name;
  }
}

TEST(SetupTest, OrdinaryToolsSetNothing) {
  for (const char* name : {"create_issue", "write_file", "open_nodes", "git_reset", "git_checkout",
                           "get_login_history", "create_change_set", "list_users", "settings",
                           "disconnect", "browser_select_option", "browser_navigate_back",
                           "attach_document", "select_query", "change_title", ""}) {
    EXPECT_EQ(ToolName::Read(name).sets, ToolName::Sets::kNothing) << name;
  }
}

TEST(SetupTest, ASetterSetsWhatItsArgumentsName) {
  EXPECT_EQ(Sets("use_database", R"({"name":"a"})"), "<>|");
  EXPECT_EQ(Sets("set_variable", R"({"name":"a","value":1})"), R"(<="a">|)");
  EXPECT_EQ(Sets("set_options", R"({"a":1,"b":2})"), "<.a><.b>|");
}

TEST(SetupTest, ReadsSql) {
  EXPECT_EQ(Sets("query", R"({"sql":" use test"})"), "<USE>|");
  EXPECT_EQ(Sets("anything", R"({"rawSQL":"-- x\n/* y */ SET SESSION a=1"})"), "<SET a>|");
  EXPECT_EQ(Sets("mysql_query", R"({"query":"START TRANSACTION; INSERT 1"})"), "<BEGIN>|");
  EXPECT_EQ(Sets("run", R"({"query":"# why\nUSE`test`"})"), "<USE>|");
  EXPECT_EQ(Sets("execute_batch", R"({"statements":["USE a", "SET@b=1"]})"), "<USE><SET @b>|");
  EXPECT_EQ(Sets("query", R"({"sql":"INSERT 1; USE test"})"), "<USE>");
  EXPECT_EQ(Sets("query", R"({"sql":"BEGIN; INSERT 1; COMMIT"})"), "");
  EXPECT_EQ(Sets("query", R"({"sql":"BEGIN; ROLLBACK TO a"})"), "<BEGIN>|");
  EXPECT_EQ(Sets("query", R"({"sql":"UPDATE t SET a = '; use b'"})"), "");
}

TEST(SetupTest, ProseAndScriptsAreNotSql) {
  EXPECT_EQ(Sets("create_issue", R"({"title":"Use the SQL driver"})"), "");
  EXPECT_EQ(Sets("write_file", R"({"path":"a.sql","content":"USE test;"})"), "");
  EXPECT_EQ(Sets("execute_command", R"({"command":"set -e; make"})"), "");
  EXPECT_EQ(Sets("search_nodes", R"({"query":"use cases"})"), "");
}

}  // namespace
}  // namespace understudy
