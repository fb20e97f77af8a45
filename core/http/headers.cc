#include "core/http/headers.h"

#include <absl/strings/escaping.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/text.h"
#include "core/base/words.h"
#include "core/json/splice.h"
#include "core/json/text.h"

namespace understudy {
namespace {

constexpr std::string_view kEncodedPrefix = "=?base64?";
constexpr std::string_view kEncodedSuffix = "?=";
constexpr std::string_view kMirrorKeyword = "x-mcp-header";
constexpr size_t kMostMirroringTools = 100'000;
constexpr size_t kDeepestSchema = 64;

bool LooksEncoded(std::string_view text) {
  return text.size() >= kEncodedPrefix.size() + kEncodedSuffix.size() &&
         text.starts_with(kEncodedPrefix) && text.ends_with(kEncodedSuffix);
}

bool IsMirrorableType(JsonView type) {
  if (!type.is_array()) return IsAmong(type.String(), {"string", "integer", "boolean"});
  return std::ranges::all_of(type.Elements(), [](JsonView each) {
    return each.is_string() && (each.Spells("null") || IsMirrorableType(each));
  });
}

class SchemaReader {
 public:
  // Returns false if an annotation is invalid. `is_reachable` says that only `properties` lead
  // here.
  bool Read(JsonView schema, bool is_reachable, size_t depth) {
    if (schema.text().find(kMirrorKeyword) == std::string_view::npos) return true;
    if (depth == kDeepestSchema) return false;
    for (const JsonView element : schema.Elements()) {
      if (!Read(element, false, depth + 1)) return false;
    }
    return std::ranges::all_of(schema.Members(), [&](const JsonMember& member) {
      const std::string keyword = member.name.String();
      if (keyword == kMirrorKeyword)
        return is_reachable && Add(member.value.String(), schema["type"]);
      if (keyword == "properties") return ReadProperties(member.value, is_reachable, depth);
      return IsAmong(keyword, {"const", "default", "enum", "examples"}) ||
             Read(member.value, false, depth + 1);
    });
  }

  std::vector<ToolHeaders::Parameter> parameters() && { return std::move(parameters_); }

 private:
  bool ReadProperties(JsonView properties, bool is_reachable, size_t depth) {
    return std::ranges::all_of(properties.Members(), [&](const JsonMember& property) {
      path_.push_back(property.name.String());
      const bool is_valid = Read(property.value, is_reachable, depth + 1);
      path_.pop_back();
      return is_valid;
    });
  }

  bool Add(const std::string& name, JsonView type) {
    parameters_.push_back({"Mcp-Param-" + name, path_});
    return !path_.empty() && IsHeaderName(name) && IsMirrorableType(type) &&
           names_.insert(Lower(name)).second;
  }

  std::vector<std::string> path_;
  std::set<std::string> names_;
  std::vector<ToolHeaders::Parameter> parameters_;
};

std::optional<std::string> Spelled(JsonView argument) {
  constexpr double kLargestSafeInteger = 0x1p53;
  if (argument.is_string()) return argument.String();
  if (const std::optional<double> number = argument.Number();
      number && std::abs(*number) < kLargestSafeInteger && std::trunc(*number) == *number)
    return Cat(static_cast<int64_t>(*number));
  if (argument.is_number() || argument.is_true() || argument.is_false())
    return std::string(argument.text());
  return std::nullopt;
}

JsonView SubjectOf(const Frame& message) {
  switch (message->method) {
    case Method::kToolsCall:
    case Method::kPromptsGet:
      return message->body["name"];
    case Method::kResourcesRead:
      return message->body["uri"];
    case Method::kTasksGet:
    case Method::kTasksUpdate:
    case Method::kTasksCancel:
      return message->body["taskId"];
    default:
      return {};
  }
}

}  // namespace

bool IsHeaderName(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char byte) {
    return IsLetterOrDigit(byte) ||
           std::string_view("!#$%&'*+-.^_`|~").find(byte) != std::string_view::npos;
  });
}

std::string EncodeHeaderValue(std::string_view text) {
  const bool is_plain =
      std::ranges::all_of(text, [](char byte) { return byte >= ' ' && byte <= '~'; });
  if (is_plain && Trim(text) == text && !LooksEncoded(text)) return std::string(text);
  return Cat(kEncodedPrefix, absl::Base64Escape({text.data(), text.size()}), kEncodedSuffix);
}

std::optional<std::string> DecodeHeaderValue(std::string_view value) {
  if (!LooksEncoded(value)) return std::string(value);
  value.remove_prefix(kEncodedPrefix.size());
  value.remove_suffix(kEncodedSuffix.size());
  std::string text;
  if (value.size() % 4 != 0 || !absl::Base64Unescape({value.data(), value.size()}, &text))
    return std::nullopt;
  return text;
}

std::vector<std::string> ToolHeaders::Learn(JsonView tools) {
  std::vector<std::string> invalid;
  for (const JsonView tool : tools.Elements()) {
    const std::string name = tool["name"].String();
    tools_.erase(name);
    SchemaReader reader;
    if (!reader.Read(tool["inputSchema"], /*is_reachable=*/true, 0)) {
      invalid.push_back(name);
      continue;
    }
    std::vector<Parameter> parameters = std::move(reader).parameters();
    if (!parameters.empty() && tools_.size() < kMostMirroringTools)
      tools_.emplace(name, std::move(parameters));
  }
  return invalid;
}

std::vector<Header> ToolHeaders::Mirror(const Frame& message) const {
  std::vector<Header> headers{{"Mcp-Method", message->method_text.String()}};
  if (const JsonView subject = SubjectOf(message); subject.is_string())
    headers.push_back({"Mcp-Name", subject.String()});
  const auto tool = tools_.find(message->tool);
  if (message->method != Method::kToolsCall || tool == tools_.end()) return headers;
  for (const Parameter& parameter : tool->second) {
    JsonView argument = message->body["arguments"];
    for (const std::string& name : parameter.path) argument = argument[name];
    if (std::optional<std::string> value = Spelled(argument))
      headers.push_back({parameter.header, *std::move(value)});
  }
  return headers;
}

SharedText WithoutTools(const Frame& page, const std::vector<std::string>& names) {
  const std::set<std::string> unwanted(names.begin(), names.end());
  std::vector<std::string> kept;
  for (const JsonView tool : page->body["tools"].Elements()) {
    if (!unwanted.contains(tool["name"].String())) kept.emplace_back(tool.text());
  }
  return Splice(page.text()).Replace(page->body["tools"], JsonArray(kept)).Apply();
}

}  // namespace understudy
