#include "core/mcp/setup.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/wire/decoder.h"

namespace understudy {
namespace {

std::string Sets(std::string_view tool, std::string_view arguments, bool writes = true) {
  const Line line =
      Decoder(Decoder::Source::kClient)
          .Decode(Cat(R"({"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":")", tool,
                      R"(","arguments":)", arguments, "}}"));
  const auto setup = SetupOf(std::get<Frame>(line.content), ToolName::Read(tool), writes);
  return Cat(setup.sign == understudy::Setup::Sign::kNamed ? "sets" : "",
             setup.ends_transaction ? "ends" : "", setup.begins_transaction ? "begins" : "");
}

TEST(SetupTest, KnowsToolsThatSetASessionUpByTheirNames) {
  for (const char* name :
       {"use_database", "useDatabase", "select-project", "db.switch", "git_set_working_dir",
        "activate_project", "connect", "Login", "sign_in", "browser_navigate", "open_project",
        "change_directory", "startSession"}) {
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

TEST(SetupTest, APlainVerbExcusesAToolUnlessItActsOnTheSession) {
  for (const char* name : {"write_file", "createIssue", "echo", "get-sum", "list_sessions"})
    EXPECT_TRUE(ToolName::Read(name).BeginsWithPlainVerb(0)) << name;
  for (const char* name : {"git_add", "run_command", "load_project", "create_session",
                           "update_aws_credentials", "getter", ""})
    EXPECT_FALSE(ToolName::Read(name).BeginsWithPlainVerb(0)) << name;
  EXPECT_TRUE(ToolName::Read("git_add").BeginsWithPlainVerb(1));
}

TEST(SetupTest, ReadsSql) {
  EXPECT_EQ(Sets("query", R"({"sql":" use test"})"), "sets");
  EXPECT_EQ(Sets("send_command", R"({"command":"USE test"})"), "sets");
  EXPECT_EQ(Sets("anything", R"({"rawSQL":"-- x\n/* y */ SET SESSION a=1"})"), "sets");
  EXPECT_EQ(Sets("run", R"({"query":"# why\nUSE`test`"})"), "sets");
  EXPECT_EQ(Sets("execute_batch", R"({"statements":["INSERT 1", "SET@b=1"]})"), "sets");
  EXPECT_EQ(Sets("query", R"({"sql":"UPDATE t SET a = '; use b'"})"), "");
}

TEST(SetupTest, FollowsTransactions) {
  EXPECT_EQ(Sets("mysql_query", R"({"query":"START TRANSACTION; INSERT 1"})"), "begins");
  EXPECT_EQ(Sets("query", R"({"sql":"BEGIN; INSERT 1; COMMIT"})"), "ends");
  EXPECT_EQ(Sets("query", R"({"sql":"COMMIT; BEGIN"})"), "endsbegins");
  EXPECT_EQ(Sets("query", R"({"sql":"BEGIN; ROLLBACK TO a"})"), "begins");
  EXPECT_EQ(Sets("begin_transaction", "{}"), "begins");
  EXPECT_EQ(Sets("commitTransaction", "{}"), "ends");
  EXPECT_EQ(Sets("db_commit", "{}"), "ends");
  EXPECT_EQ(
      Sets("query", R"({"sql":"CREATE TRIGGER t AFTER INSERT ON a BEGIN DELETE FROM b; END;"})"),
      "");
}

TEST(SetupTest, AReadHasSqlOnlyInAnArgumentNamedForIt) {
  EXPECT_EQ(Sets("query_docs", R"({"query":"Use hooks in a class"})", /*writes=*/false), "");
  EXPECT_EQ(Sets("query", R"({"sql":"USE test"})", /*writes=*/false), "sets");
}

TEST(SetupTest, ProseAndScriptsAreNotSql) {
  EXPECT_EQ(Sets("create_issue", R"({"title":"Use the SQL driver"})"), "");
  EXPECT_EQ(Sets("write_file", R"({"path":"a.sql","content":"USE test;"})"), "");
  EXPECT_EQ(Sets("execute_command", R"({"command":"set -e; make"})"), "");
  EXPECT_EQ(Sets("search_nodes", R"({"query":"use cases"})"), "");
}

}  // namespace
}  // namespace understudy
