#include "core/mcp/notice_member.h"

#include <gtest/gtest.h>

#include "core/base/text.h"

namespace understudy {
namespace {

std::string ToolWith(std::string_view schema) { return Cat(R"({"outputSchema":)", schema, "}"); }

std::string Declared(std::string_view schema) {
  const SharedText tool(ToolWith(schema));
  Splice splice(tool);
  DeclareNotice(JsonView(tool.view()), splice);
  return std::string(JsonView(splice.Apply().view())["outputSchema"].text());
}

TEST(NoticeMemberTest, AClosedSchemaGainsIt) {
  EXPECT_EQ(
      Declared(R"({"properties":{"a":{}},"additionalProperties":false})"),
      R"({"properties":{"a":{},"understudy_notice":{"type":"string"}},"additionalProperties":false})");
  EXPECT_EQ(
      Declared(R"({"additionalProperties":{"type":"number"}})"),
      R"({"additionalProperties":{"type":"number"},"properties":{"understudy_notice":{"type":"string"}}})");
}

TEST(NoticeMemberTest, AnOpenSchemaAdmitsItAsItIs) {
  for (const char* schema : {R"({"type":"object"})", R"({"additionalProperties":{}})", "null"}) {
    EXPECT_EQ(Declared(schema), schema);
    EXPECT_TRUE(AdmitsNotice(JsonView(ToolWith(schema)))) << schema;
  }
}

TEST(NoticeMemberTest, ASchemaThatCouldStillRefuseItIsLeftAlone) {
  for (const char* schema : {R"({"$ref":"#/$defs/a","additionalProperties":false})",
                             R"({"maxProperties":1})", R"({"properties":[]})", "false",
                             R"({"properties":{"understudy_notice":{"type":"number"}}})"}) {
    EXPECT_EQ(Declared(schema), schema);
    EXPECT_FALSE(AdmitsNotice(JsonView(ToolWith(schema)))) << schema;
  }
}

}  // namespace
}  // namespace understudy
