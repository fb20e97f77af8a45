#include "core/mcp/contract.h"

#include <gtest/gtest.h>

#include "core/base/text.h"

namespace understudy {
namespace {

DeclaredContract Read(std::string_view annotations, std::string_view effect = "{}",
                      const ContractOverrides& overrides = {}) {
  const std::string tool =
      Cat(R"({"annotations":)", annotations, R"(,"_meta":{"io.libmcp/effect":)", effect, "}}");
  return ReadContract("get_user", JsonView(tool), overrides);
}

TEST(Contract, EachSourceOverrulesTheNext) {
  EXPECT_EQ(Describe(Read("{}").contract), "at_most_once");
  EXPECT_EQ(Describe(Read(R"({"idempotentHint":true})").contract), "idempotent");
  EXPECT_EQ(Describe(Read(R"({"readOnlyHint":true})").contract), "replay_safe");

  const char* annotations = R"({"readOnlyHint":true,"x":[{"replayContract" : "never_replay"}]})";
  EXPECT_EQ(Describe(Read(annotations).contract), "at_most_once");

  const char* effect = R"({"recovery":{"kind":"deduplicated","key":"/params/arguments/id"}})";
  EXPECT_EQ(Describe(Read(annotations, effect).contract), "deduplicated");

  ContractOverrides overrides;
  overrides.replay = {"get_*"};
  EXPECT_EQ(Describe(Read(annotations, effect, overrides).contract), "replay_safe");
  overrides.no_replay = {"*_user"};
  overrides.pin = {"get_user"};
  EXPECT_EQ(Describe(Read(annotations, effect, overrides).contract), "at_most_once, pins");
}

TEST(Contract, AWordInATitleIsNoContract) {
  EXPECT_EQ(Describe(Read(R"({"a":["replayContract","convergent"]})").contract), "at_most_once");
}

TEST(Contract, AMalformedOneMeansAtMostOnce) {
  for (const char* effect :
       {"7", R"({"recovery":{"kind":"sometimes"}})", R"({"recovery":{"kind":"deduplicated"}})",
        R"({"state":{"kind":"checkpointed"}})",
        R"({"recovery":{"kind":"at_most_once"},"state":{"kind":"journaled","key":"k"}})"}) {
    const DeclaredContract declared = Read(R"({"readOnlyHint":true})", effect);
    EXPECT_TRUE(declared.fault) << effect;
    EXPECT_EQ(Describe(declared.contract), "at_most_once") << effect;
    EXPECT_FALSE(declared.contract.only_reads) << effect;
  }
}

TEST(Contract, SafeToRepeatIsNotReadOnly) {
  const char* safe = R"({"recovery":{"kind":"replay_safe"}})";
  EXPECT_FALSE(Read("{}", safe).contract.only_reads);
  EXPECT_TRUE(Read(R"({"readOnlyHint":true})", safe).contract.only_reads);
  EXPECT_FALSE(Read(R"({"replayContract":"convergent"})").contract.only_reads);
}

}  // namespace
}  // namespace understudy
