#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "core/base/text.h"
#include "shells/serve/gate.h"
#include "shells/serve/request_parser.h"
#include "shells/serve/session_ids.h"
#include "shells/serve/shared_job.h"

namespace understudy {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::Pair;
using Stage = RequestParser::Stage;

// The status of its refusal, 200 if it is whole, or 0 if more must come.
int Verdict(std::string input) {
  RequestParser parser(ByteCount{10});
  Stage stage = parser.Feed(input);
  if (stage == Stage::kHeadRead) stage = parser.Feed(input);
  if (stage == Stage::kFailed) return parser.failure_status();
  return stage == Stage::kWhole ? 200 : 0;
}

std::string Post(std::string_view rest) { return Cat("POST /mcp HTTP/1.1\r\nHost: a\r\n", rest); }

TEST(RequestParser, ShowsTheHeadFirstAndLeavesTheNextRequest) {
  std::string input =
      "POST /mcp?x=1 HTTP/1.1\r\nHOST: a\r\nA: 1\r\na:  2 \r\nContent-Length: 2\r\n\r\n{}GET";
  RequestParser parser(ByteCount{10});
  ASSERT_EQ(parser.Feed(input), Stage::kHeadRead);
  EXPECT_EQ(parser.request().body.size(), 0);
  ASSERT_EQ(parser.Feed(input), Stage::kWhole);
  const ServedRequest request = parser.Take();
  EXPECT_EQ(request.path, "/mcp");
  EXPECT_EQ(request.HeaderValue("a"), "1, 2");
  EXPECT_EQ(request.body.view(), "{}");
  EXPECT_EQ(input, "GET");
}

TEST(RequestParser, RefusesWhatAProxyCouldReadOtherwise) {
  EXPECT_EQ(Verdict(Post("Transfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n")), 200);
  for (const std::string_view rest :
       {"Content-Length: 2\r\nTransfer-Encoding: chunked\r\n\r\n0\r\n\r\n",
        "Content-Length: 1\r\nContent-Length: 2\r\n\r\n{}", "Content-Length: +2\r\n\r\n{}",
        "Content-Length : 2\r\n\r\n{}", "Transfer-Encoding: gzip, chunked\r\n\r\n0\r\n\r\n",
        "A: 1\r\n 2\r\n\r\n", "A: 1\nB: 2\r\n\r\n", "A: 1\rB: 2\r\n\r\n", "Host: b\r\n\r\n",
        "Transfer-Encoding: chunked\r\n\r\n0\r\nAuthorization: x\r\n\r\n"}) {
    EXPECT_EQ(Verdict(Post(rest)), 400) << rest;
  }
  EXPECT_EQ(Verdict("GET / HTTP/1.1\r\n\r\n"), 400);
}

TEST(RequestParser, RefusesAtOnceWhatIsTooLarge) {
  EXPECT_EQ(Verdict(Post("Content-Length: 10\r\n\r\n")), 0);
  EXPECT_EQ(Verdict(Post("Content-Length: 11\r\n\r\n")), 413);
  EXPECT_EQ(Verdict(Post("Transfer-Encoding: chunked\r\n\r\nff\r\n01234567890")), 413);
  EXPECT_EQ(Verdict(Post("Transfer-Encoding: chunked\r\n\r\n1;" + std::string(20'000, 'a'))), 413);
  EXPECT_EQ(Verdict(Post("A: " + std::string(RequestParser::kLargestHead, 'a'))), 431);
}

int StatusAt(const Gate& gate, HeaderMap headers) {
  ServedRequest request;
  request.headers = std::move(headers);
  const std::optional<Denial> refusal = gate.Refusal(request);
  return refusal ? refusal->status : 200;
}

TEST(Gate, LetsInOnlyHostsAndOriginsThatAWebPageCannotPoseAs) {
  const Gate gate{std::nullopt, {"MCP.example"}, {"https://app.example"}};
  for (const char* host : {"localhost:80", "127.0.0.1", "[::1]:8080", "[::1]", "mcp.example:443"})
    EXPECT_EQ(StatusAt(gate, {{"host", host}}), 200) << host;
  for (const char* host : {"", "other.example", "localhost.example", "127.0.0.1.example:80"})
    EXPECT_EQ(StatusAt(gate, {{"host", host}}), 403) << host;
  for (const char* origin : {"http://localhost:6274", "https://app.example"})
    EXPECT_EQ(StatusAt(gate, {{"host", "localhost"}, {"origin", origin}}), 200) << origin;
  for (const char* origin : {"", "null", "http://app.example", "http://localhost.example"})
    EXPECT_EQ(StatusAt(gate, {{"host", "localhost"}, {"origin", origin}}), 403) << origin;
}

TEST(Gate, DemandsTheWholeToken) {
  const Gate gate{"secret", {}, {}};
  EXPECT_EQ(StatusAt(gate, {{"host", "localhost"}, {"authorization", "bearer  secret"}}), 200);
  for (const char* given :
       {"", "Bearer", "Bearer secre", "Bearer secrets", "Basic secret", "secret"})
    EXPECT_EQ(StatusAt(gate, {{"host", "localhost"}, {"authorization", given}}), 401) << given;
}

constexpr std::string_view kOpening =
    R"({"protocolVersion":"2025-11-25","capabilities":{"roots":{}},"clientInfo":{"name":"a","version":"1"}})";
const SessionIds::Time kIssued{std::chrono::seconds(1'800'000'000)};

TEST(SessionIds, CarryTheOpeningToWhoeverHasTheKeyUntilTheyExpire) {
  const std::string id = SessionIds("key").Issue(JsonView(kOpening), kIssued);
  EXPECT_EQ(SessionIds("key").OpeningIn(id, kIssued + SessionIds::kLifetime), kOpening);
  EXPECT_EQ(SessionIds("key").OpeningIn(id, kIssued + SessionIds::kLifetime + 1s), std::nullopt);
  EXPECT_EQ(SessionIds("other").OpeningIn(id, kIssued), std::nullopt);
  EXPECT_EQ(SessionIds(std::nullopt).OpeningIn(id, kIssued), std::nullopt);
}

TEST(SessionIds, AreWorthlessOnceChanged) {
  SessionIds ids("key");
  const std::string id = ids.Issue(JsonView(kOpening), kIssued);
  for (size_t at = 0; at < id.size(); ++at) {
    std::string changed = id;
    changed[at] = changed[at] == '2' ? '3' : '2';
    EXPECT_EQ(ids.OpeningIn(changed, kIssued), std::nullopt) << at;
    EXPECT_EQ(ids.OpeningIn(id.substr(0, at), kIssued), std::nullopt) << at;
  }
}

class SharedJobTest : public ::testing::Test {
 protected:
  int starts_ = 0;
  std::vector<std::pair<uint64_t, std::string>> told_;
  SharedJob<uint64_t, std::string> job_{
      [this] { ++starts_; },
      [this](uint64_t asker, const std::string& outcome) { told_.emplace_back(asker, outcome); }};
};

TEST_F(SharedJobTest, RunsOnceForAllWhoAskBetweenTwoChanges) {
  job_.Ask(1);
  job_.Ask(2);
  job_.OnFinished("built", /*has_failed=*/false);
  job_.Ask(3);
  EXPECT_EQ(starts_, 1);
  EXPECT_THAT(told_, ElementsAre(Pair(1, "built"), Pair(2, "built"), Pair(3, "built")));
}

TEST_F(SharedJobTest, NeverGivesAnOutcomeThatIsOlderThanWhatTheAskerHasSeen) {
  job_.Ask(1);
  job_.OnChanged();
  job_.Ask(1);
  EXPECT_TRUE(job_.is_outdated());
  job_.OnFinished("old", /*has_failed=*/false);
  EXPECT_THAT(told_, IsEmpty());
  job_.OnFinished("new", /*has_failed=*/false);
  EXPECT_THAT(told_, ElementsAre(Pair(1, "new")));
}

TEST_F(SharedJobTest, RunsAfreshForWhoeverAsksAgainUnprompted) {
  job_.Ask(1);
  job_.Ask(2);
  for (const uint64_t asker : {1, 2}) {
    job_.OnFinished("built", /*has_failed=*/false);
    job_.Ask(asker);
  }
  EXPECT_EQ(starts_, 3);
}

TEST_F(SharedJobTest, TriesAgainAfterAFailure) {
  job_.Ask(1);
  job_.OnFinished("broken", /*has_failed=*/true);
  job_.Ask(2);
  EXPECT_EQ(starts_, 2);
}

}  // namespace
}  // namespace understudy
