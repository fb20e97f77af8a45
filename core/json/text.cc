#include "core/json/text.h"

#include <nlohmann/json.hpp>

#include "core/json/view.h"

namespace understudy {
namespace {

nlohmann::json ParseOrDiscard(std::string_view text) {
  return nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
}

std::string Dump(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace

std::string Quote(std::string_view text) { return Dump(text); }

std::string Unquote(std::string_view token) {
  if (token.size() < 2) return {};
  if (token.find('\\') != std::string_view::npos) {
    const nlohmann::json value = ParseOrDiscard(token);
    if (value.is_string()) return value.get<std::string>();
  }
  return std::string(token.substr(1, token.size() - 2));
}

std::string Canonical(std::string_view json) {
  const nlohmann::json value = ParseOrDiscard(json);
  return value.is_discarded() ? std::string(json) : Dump(value);
}

std::string JsonArray(const std::vector<std::string>& elements) {
  std::string array = "[";
  for (const std::string& element : elements) {
    if (array.size() > 1) array += ',';
    array += element;
  }
  return array + "]";
}

JsonObject& JsonObject::Json(std::string_view name, std::string_view json) {
  if (json.empty()) return *this;
  if (!members_.empty()) members_ += ',';
  members_.append(Quote(name)).append(":").append(json);
  return *this;
}

std::string StringsIn(std::string_view json) {
  std::string strings;
  for (size_t at = json.find('"'); at != std::string_view::npos; at = json.find('"')) {
    const size_t length = StringTokenLength(json.substr(at));
    strings += JsonView(json.substr(at, length)).String() + "\n";
    json.remove_prefix(at + length);
  }
  return strings;
}

}  // namespace understudy
