// Writes JSON text. Users' words go through Quote(), so that they stay words.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace understudy {

// A JSON string holding `text`. Bytes that are not UTF-8 become U+FFFD.
std::string Quote(std::string_view text);

// What the JSON string `token` holds. One with a lone surrogate keeps its escapes.
std::string Unquote(std::string_view token);

// What all the strings in `json` hold, a line each.
std::string StringsIn(std::string_view json);

// The same text for values that differ only in spacing, escapes or the order of members.
std::string Canonical(std::string_view json);

std::string JsonArray(const std::vector<std::string>& elements);

// Builds an object, member by member.
class JsonObject {
 public:
  // `json` is inserted as it is. An empty one leaves the member out.
  JsonObject& Json(std::string_view name, std::string_view json);
  JsonObject& Text(std::string_view name, std::string_view text) { return Json(name, Quote(text)); }

  std::string Build() const { return "{" + members_ + "}"; }

 private:
  std::string members_;
};

}  // namespace understudy
