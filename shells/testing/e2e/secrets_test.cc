// Where a server's secrets may and may not turn up.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "shells/testing/e2e/fixture.h"

namespace understudy::test {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;
using ::testing::Not;

class SecretsTest : public EndToEndTest {
 protected:
  // A server that works until the file "broken" exists, and then tells all that it knows.
  Words Leaky() const {
    return Words{
               "--", "/bin/sh", "-c",
               R"(test -e broken || exec "$@"; echo "cannot reach postgres://admin:$DB_PASS@db" >&2
                    echo "tried $DB_PASS"; exit 1)",
               "sh"} +
           Server();
  }

  Words WithPassword() const {
    folder().Write("config.json", R"({"worker_environment": ["DB_PASS=swordfish"]})");
    return {"--config", "config.json"};
  }

  std::string FailureAfterBreaking(Session& session) const {
    folder().Write("broken");
    CrashWorker(session);
    return session.Call("write");
  }
};

TEST_F(SecretsTest, OnlyOurOwnStderrGetsThemAsTheyWerePrinted) {
  Session& session =
      Open(Understudy(WithPassword() + Words{"--agent-tools", "--record", "a.trace"} + Leaky()));
  const auto is_masked = AllOf(HasSubstr("admin:[masked]@db"), HasSubstr("tried [masked]"),
                               Not(HasSubstr("swordfish")));
  EXPECT_THAT(FailureAfterBreaking(session), is_masked);
  EXPECT_THAT(RunToEnd(Understudy({"logs"})).output, is_masked);
  session.AwaitStderr("admin:swordfish@db");
  session.AwaitStderr("tried swordfish");
  session.CloseInput();
  ASSERT_EQ(session.AwaitExit(), 0);
  EXPECT_THAT(folder().Read("a.trace"), is_masked);
  EXPECT_EQ(RunToEnd(Understudy({"trace", "replay", "a.trace"})).status, 0);
  EXPECT_THAT(RunToEnd(Understudy(Words{"check"} + WithPassword() + Leaky())).output, is_masked);
}

TEST_F(SecretsTest, ByDefaultAResultQuotesNoOutput) {
  Session& session = Open(Understudy(WithPassword() + Leaky()));
  EXPECT_THAT(FailureAfterBreaking(session),
              AllOf(HasSubstr("understudy logs"), Not(HasSubstr("postgres"))));
}

TEST_F(SecretsTest, ABuildsOutputIsMasked) {
  folder().Write("src/code");
  folder().Write("token", "ghp_0123456789abcdef\n");
  Session& session = Start({"--watch", "src", "--build", "cat token; false"});
  EXPECT_THAT(NoticeOf(session.Call("read")), AllOf(HasSubstr("[masked]"), Not(HasSubstr("ghp_"))));
  session.AwaitStderr("ghp_0123456789abcdef");
}

TEST_F(SecretsTest, ADryRunShowsNoOtherEntryAndNoSecretArgument) {
  folder().Write(
      "one.json",
      R"({"mcpServers":{"a":{"command":"a","args":["--token","swordfish"],"env":{"X":"marlin"}},)"
      R"("b":{"command":"b","args":["herring"]}}})");
  EXPECT_THAT(RunToEnd(Understudy({"wrap", "one.json", "a", "--dry-run"})).output,
              AllOf(HasSubstr(R"("--token" "[masked]")"), Not(HasSubstr("swordfish")),
                    Not(HasSubstr("marlin")), Not(HasSubstr("herring"))));
}

}  // namespace
}  // namespace understudy::test
