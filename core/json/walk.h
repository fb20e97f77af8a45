// Checks the grammar of a JSON text in one pass of simdjson's On-Demand parser, converting nothing.
//
// It brings simdjson.h with it, which is slow to compile, so no other header may include it.
#pragma once

#include <simdjson.h>

#include <string_view>

#include "core/base/text.h"
#include "core/json/scalars.h"
#include "core/json/view.h"

namespace understudy {

// On-Demand checks only what it is made to visit, so a walk visits everything. Each function
// returns false, or an absent view, if the text is not JSON there or is too deep; the walk is then
// over.
class JsonWalk {
 public:
  using Value = simdjson::ondemand::value;

  // `document` is that of `text`. Unless `strict`, any word passes for a scalar. No string is
  // looked into.
  JsonWalk(simdjson::ondemand::document& document, std::string_view text, bool strict,
           size_t max_depth)
      : document_(document), text_(text), strict_(strict), max_depth_(max_depth) {}

  // Walks the whole document, which is an object. `take_member(name, value)` must walk each value,
  // and return its view.
  template <typename TakeMember>
  bool RootObject(const TakeMember& take_member) {
    return Members(document_, take_member) && at_end();
  }

  template <typename TakeElement>
  bool RootArray(const TakeElement& take_element) {
    return Elements(document_, take_element) && at_end();
  }

  // Walks any value. If it is an object, its members go to `take_member`.
  template <typename TakeMember>
  JsonView Take(Value& value, const TakeMember& take_member) {
    const std::string_view token = TrimEnd(value.raw_json_token());
    if (token.empty()) return {};
    if (token[0] != '{' && token[0] != '[')
      return IsScalar(value, token) ? JsonView(token) : JsonView();
    if (++depth_ > max_depth_) return {};
    const bool walked = token[0] == '{'
                            ? Members(value, take_member)
                            : Elements(value, [this](Value& element) { return Take(element); });
    const char* next_token = nullptr;
    if (!walked || document_.current_location().get(next_token) != simdjson::SUCCESS) return {};
    --depth_;
    return JsonView(TrimEnd({token.data(), next_token}));
  }

  JsonView Take(Value& value) {
    return Take(value, [this](std::string_view, Value& member) { return Take(member); });
  }

  bool too_deep() const { return depth_ > max_depth_; }

 private:
  template <typename Source, typename TakeMember>
  bool Members(Source& source, const TakeMember& take_member) {
    simdjson::ondemand::object object;
    if (source.get_object().get(object) != simdjson::SUCCESS) return false;
    for (auto next : object) {
      simdjson::ondemand::field field;
      if (std::move(next).get(field) != simdjson::SUCCESS) return false;
      const std::string_view rest(field.key().raw() - 1, text_.data() + text_.size());
      size_t end = 1;
      while (rest[end] != '"' && rest[end] != '\\') ++end;  // simdjson has seen the string end.
      const JsonView walked =
          rest[end] == '"' ? take_member(std::string_view(rest.data() + 1, end - 1), field.value())
                           : take_member(JsonView(rest.substr(0, StringTokenLength(rest))).String(),
                                         field.value());
      if (!walked) return false;
    }
    return true;
  }

  template <typename Source, typename TakeElement>
  bool Elements(Source& source, const TakeElement& take_element) {
    simdjson::ondemand::array array;
    if (source.get_array().get(array) != simdjson::SUCCESS) return false;
    for (auto next : array) {
      Value element;
      if (std::move(next).get(element) != simdjson::SUCCESS || !take_element(element)) return false;
    }
    return true;
  }

  bool IsScalar(Value& value, std::string_view token) const {
    // A string that is not taken would be skipped as if it were a member's name.
    if (token[0] == '"') return value.get_raw_json_string().error() == simdjson::SUCCESS;
    if (strict_) return IsScalarToken(token);
    return token[0] != ',' && token[0] != ':' && token[0] != '}' && token[0] != ']' &&
           token.find('"') == std::string_view::npos;
  }

  bool at_end() const { return document_.current_location().error() != simdjson::SUCCESS; }

  simdjson::ondemand::document& document_;
  std::string_view text_;
  bool strict_;
  size_t max_depth_;
  size_t depth_ = 1;  // The root's own.
};

}  // namespace understudy
