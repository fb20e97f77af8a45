#include "shells/testing/scenario/shorthand.h"

#include <charconv>
#include <cstdint>
#include <limits>

#include "core/base/text.h"
#include "core/json/splice.h"
#include "core/json/text.h"

namespace understudy::scenario {
namespace {

constexpr int kFirstPrivateId = std::numeric_limits<int32_t>::max();
constexpr int kSpelledPrivateIds = 1000;
constexpr std::string_view kNotificationPrefix = "notifications/";

bool IsJson(std::string_view word) {
  const JsonView value(word);
  const bool is_number =
      !word.empty() && word.find_first_not_of("0123456789.e", 1) == word.npos && value.is_number();
  return is_number || value.is_object() || value.is_array() || value.is_string() ||
         value.is_true() || value.is_false() || value.is_null();
}

std::string ReadValue(std::string_view word) {
  return IsJson(word) ? std::string(word) : Quote(word);
}

std::string SpellValue(JsonView value) {
  const std::string bare = value.String();
  const bool is_word = !bare.empty() && bare.find_first_of(" \n\"\\") == std::string::npos;
  return is_word && !IsJson(bare) ? bare : std::string(value.text());
}

// `path` names members within members, joined by dots.
std::string WithMember(std::string_view object, std::string_view path, std::string_view json) {
  const SharedText text{std::string(object.empty() ? "{}" : object)};
  const JsonView view(text.view());
  const size_t dot = path.find('.');
  const std::string_view name = path.substr(0, dot);
  const std::string value = dot == std::string_view::npos
                                ? std::string(json)
                                : WithMember(view[name].text(), path.substr(dot + 1), json);
  return std::string(Splice(text).Set(view, name, value).Apply().view());
}

std::string ReadMembers(Words words, std::string object) {
  while (!words.empty()) {
    const auto [path, value] = words.TakeAssignment();
    object = WithMember(object, path, ReadValue(value));
  }
  return object;
}

std::string SpellMembers(JsonView object, std::string_view except = {}) {
  std::string words;
  for (const auto& [name, value] : object.Members()) {
    if (!name.Spells(except)) words += Cat(" ", name.String(), "=", SpellValue(value));
  }
  return words;
}

std::string ReadBytes(std::string_view text) {
  std::string bytes;
  for (; !text.empty(); text.remove_prefix(1)) {
    uint8_t byte = text.front();
    if (text.starts_with("\\x") && text.size() >= 4) {
      std::from_chars(text.data() + 2, text.data() + 4, byte, 16);
      text.remove_prefix(3);
    }
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string SpellLoosely(JsonView frame) {
  const std::string id = SpellId(frame["id"]);
  const std::string method = frame["method"].String();
  const JsonView params = frame["params"];
  if (frame["result"]) return Cat("result ", id, SpellMembers(frame["result"]));
  if (frame["error"]) return Cat("error ", id, SpellMembers(frame["error"]));
  if (method == "notifications/cancelled") {
    return Cat("cancel ", SpellId(params["requestId"]), SpellMembers(params, "requestId"));
  }
  if (method.starts_with(kNotificationPrefix)) {
    return Cat("notify ", method.substr(kNotificationPrefix.size()), SpellMembers(params));
  }
  if (method == "tools/call") {
    return Cat("call ", id, " ", params["name"].String(), SpellMembers(params, "name"));
  }
  return Cat("request ", id, " ", method, SpellMembers(params), params.text() == "{}" ? " {}" : "");
}

}  // namespace

std::optional<std::string> ReadFrame(Words words) {
  const std::string kind = words.Take();
  if (kind == "raw") return ReadBytes(words.TakeRest());
  JsonObject frame;
  frame.Text("jsonrpc", "2.0");
  if (kind != "notify" && kind != "cancel") frame.Json("id", ReadId(words.Take()));
  if (kind == "result" || kind == "error")
    return frame.Json(kind, ReadMembers(words, "{}")).Build();

  std::string params;
  if (kind == "call") {
    frame.Text("method", "tools/call");
    params = JsonObject().Text("name", words.Take()).Build();
  } else if (kind == "request") {
    frame.Text("method", words.Take());
    if (words.Take("{}")) params = "{}";
  } else if (kind == "notify") {
    frame.Text("method", Cat(kNotificationPrefix, words.Take()));
  } else if (kind == "cancel") {
    frame.Text("method", "notifications/cancelled");
    params = JsonObject().Json("requestId", ReadId(words.Take())).Build();
  } else {
    return std::nullopt;
  }
  return frame.Json("params", ReadMembers(words, params)).Build();
}

std::string SpellFrame(std::string_view line) {
  const std::string words = SpellLoosely(JsonView(line));
  return ReadFrame(Words(words)) == line ? words : Cat("raw ", Printable(line));
}

std::string ReadId(std::string_view word) {
  const int ordinal = word.starts_with('p') ? ToNumber(word.substr(1)) : 0;
  return ordinal > 0 ? Cat(kFirstPrivateId - (ordinal - 1)) : ReadValue(word);
}

std::string SpellId(JsonView id) {
  return IsPrivate(id) ? Cat("p", kFirstPrivateId - ToNumber(id.text()) + 1) : SpellValue(id);
}

bool IsPrivate(JsonView id) { return ToNumber(id.text()) > kFirstPrivateId - kSpelledPrivateIds; }

}  // namespace understudy::scenario
