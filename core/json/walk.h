// Checks the grammar of a JSON text in one pass of simdjson's On-Demand parser, converting nothing.
//
// It brings simdjson.h with it, which is slow to compile, so no other header may include it.
#pragma once

#include <simdjson.h>

#include <string>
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
  // and return whether it could. `name` is good until its value is walked.
  template <typename TakeMember>
  bool RootObject(const TakeMember& take_member) {
    return NamedMembers(document_, take_member) && at_end();
  }

  template <typename TakeElement>
  bool RootArray(const TakeElement& take_element) {
    return Elements(document_, take_element) && at_end();
  }

  // Walks any value.
  bool Check(Value& value) {
    const std::string_view token = value.raw_json_token();
    if (token.empty()) return false;
    // A string that is not taken would be skipped as if it were a member's name.
    if (token[0] == '"') return value.get_raw_json_string().error() == simdjson::SUCCESS;
    return token[0] == '{' || token[0] == '[' ? CheckContainer(value, token[0])
                                              : IsBareScalar(TrimEnd(token));
  }

  // The same, and finds where it lies.
  JsonView Take(Value& value) {
    const std::string_view token = value.raw_json_token();
    if (!Check(value)) return {};
    return token[0] == '{' || token[0] == '[' ? ContainerAt(token) : JsonView(TrimEnd(token));
  }

  // The same, but if it is an object, its members go to `take_member`.
  template <typename TakeMember>
  JsonView Take(Value& value, const TakeMember& take_member) {
    const std::string_view token = value.raw_json_token();
    if (!token.starts_with('{')) return Take(value);
    if (++depth_ > max_depth_ || !NamedMembers(value, take_member)) return {};
    --depth_;
    return ContainerAt(token);
  }

  bool too_deep() const { return depth_ > max_depth_; }

 private:
  using Field = simdjson::ondemand::field;

  [[gnu::flatten, gnu::noinline]] bool CheckContainer(Value& value, char bracket) {
    if (++depth_ > max_depth_) return false;
    const bool walked = bracket == '{'
                            ? Members(value, [this](Field& field) { return Check(field.value()); })
                            : Elements(value, [this](Value& element) { return Check(element); });
    if (walked) --depth_;
    return walked;
  }

  // Once it has been walked.
  JsonView ContainerAt(std::string_view bracket) {
    const char* next_token = nullptr;
    if (document_.current_location().get(next_token) != simdjson::SUCCESS) return {};
    return JsonView(TrimEnd({bracket.data(), next_token}));
  }

  template <typename Source, typename TakeField>
  bool Members(Source& source, const TakeField& take_field) {
    simdjson::ondemand::object object;
    if (source.get_object().get(object) != simdjson::SUCCESS) return false;
    for (auto next : object) {
      Field field;
      if (std::move(next).get(field) != simdjson::SUCCESS || !take_field(field)) return false;
    }
    return true;
  }

  template <typename Source, typename TakeMember>
  bool NamedMembers(Source& source, const TakeMember& take_member) {
    return Members(source, [&](Field& field) {
      return static_cast<bool>(take_member(NameAt(field.key().raw()), field.value()));
    });
  }

  std::string_view NameAt(const char* start) {
    const char* end = start;
    while (*end != '"' && *end != '\\') ++end;  // simdjson has seen the string end.
    return *end == '"' ? std::string_view(start, end - start) : UnescapeNameAt(start);
  }

  [[gnu::noinline]] std::string_view UnescapeNameAt(const char* start) {
    const std::string_view rest(start - 1, text_.data() + text_.size());
    return unescaped_ = JsonView(rest.substr(0, StringTokenLength(rest))).String();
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

  bool IsBareScalar(std::string_view token) const {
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
  std::string unescaped_;
};

}  // namespace understudy
