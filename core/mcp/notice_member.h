// A notice's place in a tool's structured result. Some hosts show a model that and no text block,
// and others refuse a result that its tool's output schema does not allow.
#pragma once

#include <array>
#include <string_view>

#include "core/json/splice.h"
#include "core/json/view.h"
#include "core/wire/frame.h"

namespace understudy {

inline constexpr std::string_view kNoticeMember = "understudy_notice";

// With any of these, a new member may be refused whatever `properties` says of it.
inline constexpr auto kFarReachingKeywords = std::to_array<std::string_view>(
    {"$ref", "$dynamicRef", "$recursiveRef", "allOf", "anyOf", "oneOf", "not", "if", "const",
     "enum", "maxProperties", "propertyNames", "patternProperties", "dependentSchemas",
     "dependencies"});

// Adds the member to the tool's output schema, if that is closed and can safely be extended.
void DeclareNotice(JsonView definition, Splice& splice);

// Whether a valid result stays valid with the member, under the schema as DeclareNotice leaves it.
bool AdmitsNotice(JsonView definition);

// Of a tool's result. `admits` is AdmitsNotice() of its tool, and `news` begins with a space.
bool HasRoomForNotice(const Frame& result, bool admits);
SharedText WithNotice(const Frame& result, bool admits, std::string_view news);

}  // namespace understudy
