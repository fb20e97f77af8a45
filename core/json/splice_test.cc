#include "core/json/splice.h"

#include <gtest/gtest.h>

namespace understudy {
namespace {

std::string Without(const char* json, std::string_view name) {
  const SharedText text{json};
  return std::string(Splice(text).Remove(JsonView(text.view()), name).Apply().view());
}

TEST(JsonView, AnEscapeSpellsWhatItStandsForAndNotItself) {
  EXPECT_TRUE(JsonView(R"("\n")").Spells("\n"));
  EXPECT_FALSE(JsonView(R"("\n")").Spells(R"(\n)"));
  EXPECT_TRUE(JsonView(R"("\\n")").Spells(R"(\n)"));
}

TEST(Splice, LeavesEverythingElseExact) {
  const SharedText text{R"({ "a": 1.10, "b" : [1e400], "c":{ }, "d":"\ud83d" })"};
  const JsonView root(text.view());
  Splice splice(text);
  splice.Set(root["c"], "x", "1").Set(root["c"], "y", "2").Append(root["b"], "true");
  EXPECT_EQ(splice.Apply().view(),
            R"({ "a": 1.10, "b" : [1e400,true], "c":{ "x":1,"y":2}, "d":"\ud83d" })");
}

TEST(Splice, RemovesAMemberWithItsComma) {
  EXPECT_EQ(Without(R"({"a":1, "b":2})", "a"), R"({"b":2})");
  EXPECT_EQ(Without(R"({"a":1, "b":2})", "b"), R"({"a":1})");
  EXPECT_EQ(Without(R"({"a":1,"a":2})", "a"), "{}");
  EXPECT_EQ(Without(R"({"a":1,"b":2,"\u0061":3})", "a"), R"({"b":2})");
}

TEST(JsonView, FollowsPointers) {
  const JsonView root(R"({"a/b":{"~":[0,{"k":"}\""}]},"n":1,"n":2})");
  EXPECT_EQ(root.At("/a~1b/~0/1/k").String(), "}\"");
  EXPECT_EQ(root.At("/n").text(), "2");
  EXPECT_FALSE(root.At("/a~1b/~0/2"));
  EXPECT_FALSE(root["missing"]["deeper"]);
}

}  // namespace
}  // namespace understudy
