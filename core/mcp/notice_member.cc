#include "core/mcp/notice_member.h"

#include <algorithm>
#include <array>

#include "core/base/text.h"
#include "core/json/text.h"
#include "core/wire/compose.h"

namespace understudy {
namespace {

bool RefusesAny(JsonView schema) {
  return schema && !schema.is_true() && !(schema.is_object() && schema.Members().empty());
}

}  // namespace

void DeclareNotice(JsonView definition, Splice& splice) {
  const JsonView schema = definition["outputSchema"];
  const JsonView properties = schema["properties"];
  const bool is_closed =
      RefusesAny(schema["additionalProperties"]) || RefusesAny(schema["unevaluatedProperties"]);
  if (!is_closed || properties[kNoticeMember] || !AdmitsNotice(definition)) return;
  constexpr std::string_view kString = R"({"type":"string"})";
  if (properties) {
    splice.Set(properties, kNoticeMember, kString);
  } else {
    splice.Set(schema, "properties", JsonObject().Json(kNoticeMember, kString).Build());
  }
}

bool AdmitsNotice(JsonView definition) {
  const JsonView schema = definition["outputSchema"];
  if (!schema || schema.is_null()) return true;
  const JsonView properties = schema["properties"];
  if (!schema.is_object() || (properties && !properties.is_object()) ||
      std::ranges::any_of(kFarReachingKeywords,
                          [&](std::string_view word) { return !!schema[word]; })) {
    return false;
  }
  // A server that is itself supervised has declared it already.
  return !properties[kNoticeMember] || properties[kNoticeMember]["type"].Spells("string");
}

namespace {

bool FitsStructured(const Frame& result, bool admits) {
  const JsonView structured = result->body["structuredContent"];
  const JsonView earlier = structured[kNoticeMember];
  return admits && structured.is_object() && (!earlier || earlier.is_string());
}

}  // namespace

bool HasRoomForNotice(const Frame& result, bool admits) {
  return result->body["content"].is_array() || FitsStructured(result, admits);
}

SharedText WithNotice(const Frame& result, bool admits, std::string_view news) {
  const std::string text = Cat("[understudy]", news);
  Splice splice(result.text());
  if (const JsonView content = result->body["content"]; content.is_array())
    splice.Append(content, TextBlock(text));
  if (FitsStructured(result, admits)) {
    const JsonView structured = result->body["structuredContent"];
    const JsonView earlier = structured[kNoticeMember];
    splice.Set(structured, kNoticeMember, Quote(Cat(earlier.String(), earlier ? "\n" : "", text)));
  }
  return splice.Apply();
}

}  // namespace understudy
