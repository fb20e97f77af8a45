#include "core/wire/skimmer.h"

#include <gtest/gtest.h>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/line.h"

namespace understudy {
namespace {

std::string Outline(std::string_view line) {
  Skimmer whole;
  whole.Feed(line);
  Skimmer piecemeal;
  for (size_t at = 0; at < line.size(); ++at) piecemeal.Feed(line.substr(at, 1));
  EXPECT_EQ(piecemeal.Outline(), whole.Outline());
  return whole.Outline();
}

TEST(Skimmer, OutlinesEachMemberOfABatch) {
  EXPECT_EQ(Outline(Cat(kByteOrderMark, R"( [ {"id":1,"result":[{"id":9},"}\"]\\"]} ,)",
                        R"({"method":"a","params":"x"}, {"method":"b","id":2} ] )")),
            R"([{"id":1,"result":{}},{"method":"a"},{"id":2,"method":"b"}])");
}

TEST(Skimmer, AMemberThatIsNoObjectKeepsItsPlaceAndHidesNoOther) {
  for (const char* other : {"7", "null", R"("{")", R"("],\"")", R"([{"id":3},[]])"}) {
    EXPECT_EQ(Outline(Cat("[", other, R"(,{"id":1},)", other, R"(,{"id":2},)", other, "]")),
              R"([null,{"id":1},null,{"id":2},null])");
  }
}

TEST(Skimmer, ABatchThatIsQuotedOrCutShortNamesNoFrame) {
  for (const char* line : {R"(got [{"id":1}])", R"([{"id":1}] in 3 ms)", R"([{"id":1} {"id":2}])",
                           R"([{"id":1},{"id":2)", R"([{"id":1},])", R"([{"id":1},7}])"}) {
    EXPECT_EQ(Outline(line), "[]") << line;
  }
}

TEST(Skimmer, FindsAFrameBehindNoiseInBrackets) {
  EXPECT_EQ(Outline(R"([1/3] Loading...{"result":7,"id":1})"), R"({"id":1,"result":{}})");
}

TEST(Skimmer, KeepsHowACallEnded) {
  const std::vector<std::pair<const char*, const char*>> cases = {
      {R"("error":{"code":1,"message":"no"})", R"("error":{})"},
      {R"("error":"no","result":null)", R"("result":{},"error":{})"},
      {R"("error": null ,"result":{"a":1})", R"("result":{},"error":null)"},
      {R"("result":{"content":[{}], "isError" : true })", R"("result":{"isError":true})"},
      {R"("result":{"is\u0045rror":true,"content":[]})", R"("result":{"isError":true})"},
      {R"("result":{"resultType":"input_required"})",
       R"("result":{"resultType":"input_required"})"},
      {R"("result":{"resultType":"task","taskId":"a"})", R"("result":{"resultType":"task"})"},
      {R"("result":{"task":{"status":"working","taskId":"a"}})",
       R"("result":{"resultType":"task"})"},
      {R"("result":{"resultType":"input_required","task":{"taskId":"a","status":"working"}})",
       R"("result":{"resultType":"input_required"})"},
      {R"("method":"a","params":{"task":{"ttl":1},"b":2})", R"("method":"a","params":{"task":{}})"},
  };
  for (const auto& [members, kept] : cases) {
    EXPECT_EQ(Outline(Cat("{", members, R"(,"id":1})")), Cat(R"({"id":1,)", kept, "}"));
  }
}

TEST(Skimmer, IsNotMisledByWhatAResultHolds) {
  for (const char* result :
       {R"({"isError":false})", R"({"isError":"true"})", R"({"a":{"isError":true,"task":{}}})",
        R"({"task":null,"error":{}})", R"({"resultType":"secret"})", R"({"resultType":{}})",
        R"({"resultType":})", R"(["isError",true])", R"({"task":{"title":"a"}})", R"({"task":[]})",
        R"({"task":{"taskId":"a"}})", R"({"task":{"taskId":7,"status":"working"}})",
        R"({"a":{"taskId":"a","status":"working"}})"}) {
    EXPECT_EQ(Outline(Cat(R"({"id":1,"result":)", result, "}")), R"({"id":1,"result":{}})")
        << result;
  }
}

TEST(Skimmer, TakesNothingFromAnObjectThatIsGluedBeforeTheFrame) {
  EXPECT_EQ(Outline(R"({"method":"GET","error":"slow"}{"id":1,"result":7})"),
            R"({"id":1,"result":{}})");
}

TEST(Skimmer, FindsAFrameBeforeNoiseInBraces) {
  for (const char* noise : {R"({"error":"slow","id":2})", " sent {3 rows} {}", "{"}) {
    EXPECT_EQ(Outline(Cat(R"({"jsonrpc":"2.0","id":1,"result":7})", noise)),
              R"({"jsonrpc":"2.0","id":1,"result":{}})")
        << noise;
  }
}

TEST(Skimmer, AResultOrErrorThatIsCutShortIsNoAnswer) {
  for (const std::string_view answer : {R"("result":{"content":[{"text":"a"}],"isError":true}})",
                                        R"("error":{"code":1,"message":"no"}})"}) {
    for (size_t size = 0; size < answer.size(); ++size) {
      EXPECT_EQ(Outline(Cat(R"({"jsonrpc":"2.0","id":1,)", answer.substr(0, size))),
                R"({"jsonrpc":"2.0","id":1})")
          << size;
    }
  }
}

TEST(Skimmer, TheLastOfTwoMembersWithOneNameCounts) {
  for (const char* members :
       {R"("result":{"isError":true},"result":{})", R"("result":{"isError":true,"isError":false})",
        R"("result":{"resultType":"task","resultType":"complete"})",
        R"("result":{"task":{"taskId":"a","status":"working"},"task":null})",
        R"("params":{"task":{}},"params":{},"result":{})"}) {
    EXPECT_EQ(Outline(Cat(R"({"id":1,)", members, "}")), R"({"id":1,"result":{}})") << members;
  }
}

TEST(Skimmer, AnIdThatCannotBeKeptIsNull) {
  for (const std::string& id : {Quote(std::string(70'000, 'x')), std::string(R"({"a":1})")}) {
    EXPECT_EQ(Outline(Cat(R"({"id":)", id, R"(,"method":"a"})")), R"({"id":null,"method":"a"})");
  }
}

TEST(Skimmer, GivesUpOnABatchWhoseOutlinesAreTooManyOrTooLong) {
  const auto batch = [](size_t members, const std::string& member) {
    return JsonArray(std::vector(members, member));
  };
  EXPECT_EQ(Outline(batch(kMaxBatchMembers, "{}")), batch(kMaxBatchMembers, "{}"));
  EXPECT_EQ(Outline(batch(kMaxBatchMembers + 1, "7")), "[]");
  EXPECT_EQ(Outline(batch(20, R"({"id":)" + Quote(std::string(60'000, 'x')) + "}")), "[]");
}

}  // namespace
}  // namespace understudy
